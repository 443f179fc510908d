// Wraps mmap and not mmap64, as many a preloaded library does.

#include <dlfcn.h>
#include <sys/types.h>

#include <cstddef>

extern "C" [[gnu::visibility("default")]] void* mmap(void* start, size_t size, int protection, int flags, int file,
                                                     off_t offset) {
  static const auto next = reinterpret_cast<decltype(&mmap)>(dlsym(RTLD_NEXT, "mmap"));
  return next(start, size, protection, flags, file, offset);
}
