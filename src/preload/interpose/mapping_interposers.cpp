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
std::atomic<Mmap*> next_mmap64 = nullptr;
// Another library's wrapper of one of the two may go on through the other.
[[gnu::tls_model("initial-exec")]] thread_local bool is_remapping = false;

[[gnu::constructor]] void find_next_mmap() {
  next_mmap64 = next_mmap = reinterpret_cast<Mmap*>(real_dlsym()(RTLD_NEXT, "mmap"));
}

void* map(Mmap* next, void* start, size_t size, int protection, int flags, int file, off_t offset) {
  const auto call_next = [&] {
    return next != nullptr ? next(start, size, protection, flags, file, offset)
                           : reinterpret_cast<void*>(syscall(SYS_mmap, start, size, protection, flags, file, offset));
  };
  RecordingState* const state = RecordingState::installed();
  const AddressRange range{Address::of(start), (Address::of(start) + size).page_ceiling()};
  if (state == nullptr || (flags & MAP_FIXED) == 0 || !state->heap().overlaps(range) || is_remapping)
    return call_next();

  void* mapped = MAP_FAILED;
  state->remap(range, [&] {
    is_remapping = true;
    mapped = call_next();
    is_remapping = false;
    return mapped != MAP_FAILED;
  });
  return mapped;
}

}  // namespace

void set_hidden_mmaps(void* mmap, void* mmap64) {
  next_mmap = reinterpret_cast<Mmap*>(mmap);
  next_mmap64 = reinterpret_cast<Mmap*>(mmap64);
}

}  // namespace heapreel::preload

HEAPREEL_EXPORT void* mmap(void* start, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  return heapreel::preload::map(heapreel::preload::next_mmap, start, size, protection, flags, file, offset);
}

HEAPREEL_EXPORT void* mmap64(void* start, size_t size, int protection, int flags, int file, off64_t offset) noexcept {
  return heapreel::preload::map(heapreel::preload::next_mmap64, start, size, protection, flags, file, offset);
}
