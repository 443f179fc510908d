#pragma once

#include <sys/stat.h>

#include <atomic>

#include "base/descriptor.h"
#include "format/ending.h"
#include "format/files.h"
#include "format/wire.h"

namespace heapreel::preload {

// Keeps the recording's ending file up to date. It holds no descriptor of its own, which the program could close.
class EndingFile {
 public:
  // Makes the file in the recording's directory, and passes that on. Throws Error.
  Descriptor create_in(Descriptor directory);

  // Safe in the handler. A failure is ignored: the run then looks killed.
  void write(format::Ending::Kind kind, std::string_view reason = "");

  // Why the recorder gave up, or empty.
  std::string failure() const { return {failure_.data(), failure_size_}; }

 private:
  bool write_at(int directory, const char* path, format::Bytes content) const;

  int directory_ = -1;
  std::string path_;
  struct stat identity_ {};
  std::array<char, format::kEndingSize - 32> failure_{};
  std::atomic<size_t> failure_size_ = 0;
};

}  // namespace heapreel::preload
