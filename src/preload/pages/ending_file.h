#pragma once

#include <atomic>
#include <optional>

#include "base/side_thread.h"
#include "format/ending.h"
#include "format/files.h"
#include "format/write/held_directory.h"

namespace heapreel::preload {

// Keeps the recording's ending file up to date, from a thread of its own.
class EndingFile {
 public:
  // `directory` holds the file already, and must live until let_go(). Only between the two may the rest be used. Throws
  // std::system_error.
  void keep_in(const format::HeldDirectory& directory);
  void let_go();

  // Never waits, and is safe in the handler. A failure is ignored: the last state then tells how the run ended.
  void write(format::Ending::Kind kind, std::string_view reason = "");
  // Waits a few seconds at most for the last write to reach the file. Not for a pause.
  void flush();

  // Why the recorder gave up, or empty.
  std::string failure() const { return {failure_.data(), failure_size_}; }

 private:
  void write_file(const format::HeldDirectory& directory) const;

  std::atomic<format::Ending::Kind> kind_ = format::Ending::Kind::kNeverStarted;
  std::array<char, format::kEndingSize - 32> failure_{};
  std::atomic<size_t> failure_size_ = 0;
  std::optional<SideThread> writer_;
};

}  // namespace heapreel::preload
