// HotSpot commits and uncommits heap by mapping over it, which drops both protection and contents.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/interpose/interpose.h"
#include "preload/pages/recording_state.h"

namespace heapreel::preload {
namespace {

using Mmap = void*(void*, size_t, int, int, int, off_t);

// Allocators map memory from inside dlsym, so the next mmap is looked up only from a constructor.
std::atomic<Mmap*> next_mmap = nullptr;

[[gnu::constructor]] void find_next_mmap() {
  next_mmap = reinterpret_cast<Mmap*>(real_dlsym()(RTLD_NEXT, "mmap"));
}

void* map(void* start, size_t size, int protection, int flags, int file, off_t offset) {
  const auto call_next = [&] {
    Mmap* const next = next_mmap;
    return next != nullptr ? next(start, size, protection, flags, file, offset)
                           : reinterpret_cast<void*>(syscall(SYS_mmap, start, size, protection, flags, file, offset));
  };
  RecordingState* const state = RecordingState::installed();
  const AddressRange range{Address::of(start), (Address::of(start) + size).page_ceiling()};
  if (state == nullptr || (flags & MAP_FIXED) == 0 || !state->heap().overlaps(range)) return call_next();

  void* mapped = MAP_FAILED;
  state->remap(range, [&] {
    mapped = call_next();
    return mapped != MAP_FAILED;
  });
  return mapped;
}

}  // namespace

void set_hidden_mmap(void* hidden) {
  next_mmap = reinterpret_cast<Mmap*>(hidden);
}

}  // namespace heapreel::preload

HEAPREEL_EXPORT void* mmap(void* start, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  return heapreel::preload::map(start, size, protection, flags, file, offset);
}

HEAPREEL_EXPORT void* mmap64(void* start, size_t size, int protection, int flags, int file, off64_t offset) noexcept {
  return heapreel::preload::map(start, size, protection, flags, file, offset);
}
