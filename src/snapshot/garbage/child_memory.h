#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "memory/live_memory.h"

namespace heapreel::snapshot {

// Zeroed memory for the rest of the child's life, at `place` if one is given. Null if there is none to be had.
inline void* map_in_child(size_t size, Address place = {}) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0);
  // Past the library's own wrapper.
  const long start = syscall(SYS_mmap, place.value, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (start == -1) return nullptr;
  syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
  return memory::as_pointer(Address(start));
}

}  // namespace heapreel::snapshot
