#pragma once

// The kernel raises no signal when it writes to a protected page: the call fails with EFAULT, often after it has
// consumed its input. So it is given scratch memory instead, and what it wrote is copied to the heap, which faults like
// any store.
//
// All of this is safe in a signal handler and keeps errno. Nothing here may have a destructor or be noexcept: a
// cancelled thread unwinds through these frames with the system's unwinder, which cannot run this library's private C++
// runtime.

#include <pthread.h>
#include <sys/uio.h>

#include "preload/pages/recording_state.h"

namespace heapreel::preload {

inline bool is_in_heap(const void* pointer) {
  return RecordingState::shown_heap().contains(Address::of(pointer));
}

// The scratch memory of one call. A stand-in has its destination's offset in the page, which O_DIRECT needs. Where a
// destination is outside the heap, or memory has run out, it stands in for itself.
class ScratchMemory {
 public:
  // Between these two, cancellation and longjmp also give the memory back.
  void begin();
  void end();

  // Null if memory has run out.
  void* allocate(size_t size, size_t page_offset = 0);

  // For memory that the call fills from the front. The caller copies as much as was filled.
  void* stand_in(void* destination, size_t size);

  // For memory that the call may read, or write only in part. end() copies the bytes that changed, so `size` may be too
  // large. If this is the first allocation and ends on a page boundary, the kernel cannot reach past it.
  void* mirror(void* destination, size_t size);

 private:
  struct Block;
  struct Mirror;

  static void release(void* scratch);

  _pthread_cleanup_buffer cleanup_{};
  Block* blocks_ = nullptr;
  Mirror* mirrors_ = nullptr;
};

// Copies what the call put in a stand-in.
void deliver(void* destination, const void* stand_in, size_t size);

}  // namespace heapreel::preload
