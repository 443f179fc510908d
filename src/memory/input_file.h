#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/address.h"
#include "base/descriptor.h"

namespace heapreel::memory {

// A regular file, open for reading and mapped.
class InputFile {
 public:
  // Nothing, with errno set, unless `path` is a regular file that can be read. Never opens a device or a pipe.
  static std::optional<InputFile> open(const std::string& path);

  // Throws Error if the file cannot be mapped.
  explicit InputFile(Descriptor descriptor);

  int descriptor() const { return descriptor_.get(); }
  std::string_view bytes() const { return {mapping_.get(), size_}; }
  uint64_t size() const { return size_; }

  // The range must lie inside the file. Large reads go around the mapping, so a scan does not grow the resident set.
  bool read(uint64_t offset, void* out, size_t size) const;

 private:
  Descriptor descriptor_;
  uint64_t size_ = 0;
  std::shared_ptr<const char> mapping_;
};

}  // namespace heapreel::memory
