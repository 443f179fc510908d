#pragma once

#include <fcntl.h>

#include <array>
#include <string>

#include "base/descriptor.h"

namespace heapreel {

// About the first `limit` bytes of a file whose size is not known, as in /proc. Empty if it cannot be read.
inline std::string read_small_file(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string content;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; content.size() < limit && (size = read(file.get(), piece.data(), piece.size())) > 0;) {
    content.append(piece.data(), size);
  }
  return content;
}

}  // namespace heapreel
