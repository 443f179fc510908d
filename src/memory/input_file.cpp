#include "memory/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

#include "base/error.h"

namespace heapreel::memory {

std::optional<InputFile> InputFile::open(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return std::nullopt;
  }
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor) return std::nullopt;
  return InputFile(std::move(descriptor));
}

InputFile::InputFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0 || status.st_size == 0) return;
  size_ = status.st_size;
  void* mapping = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_.get(), 0);
  if (mapping == MAP_FAILED) throw Error(std::string("cannot map a file into memory: ") + std::strerror(errno));
  // Where the file system can, a walk of the heap then reads megabytes at each fault.
  madvise(mapping, size_, MADV_HUGEPAGE);
  mapping_.reset(static_cast<char*>(mapping), [size = size_](char* start) { munmap(start, size); });
}

bool InputFile::read(uint64_t offset, void* out, size_t size) const {
  if (size < kPageSize) {
    std::memcpy(out, mapping_.get() + offset, size);
    return true;
  }
  for (auto* next = static_cast<char*>(out); size > 0;) {
    const ssize_t count = pread(descriptor_.get(), next, size, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    next += count;
    offset += count;
    size -= count;
  }
  return true;
}

}  // namespace heapreel::memory
