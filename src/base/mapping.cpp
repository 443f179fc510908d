#include "base/mapping.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "base/error.h"
#include "base/linux_abi.h"

namespace heapreel {

Mapping::Mapping(size_t size, Sharing sharing)
    : start_(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                  MAP_ANONYMOUS | MAP_NORESERVE | (sharing == Sharing::kWithChildren ? MAP_SHARED : MAP_PRIVATE), -1,
                  0)),
      size_(size) {
  if (start_ == MAP_FAILED) throw Error("cannot map " + std::to_string(size) + " bytes: " + std::strerror(errno));
  // These are used sparsely, and a huge page would make each touch cost 2 MiB.
  madvise(start_, size_, MADV_NOHUGEPAGE);
  if (sharing == Sharing::kBlankInChildren) madvise(start_, size_, MADV_WIPEONFORK);
}

Mapping::~Mapping() {
  munmap(start_, size_);
}

void Mapping::release_from(size_t offset) {
  if (offset < size_) madvise(static_cast<char*>(start_) + offset, size_ - offset, MADV_DONTNEED);
}

}  // namespace heapreel
