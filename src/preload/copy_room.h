#pragma once

#include "format/memory_headroom.h"
#include "preload/page_guard.h"

namespace heapreel::preload {

// While the child lives, each page of it that the program writes is copied, and a full collection can write them all.
// This tells whether memory has room for that. For one thread at a time.
class CopyRoom {
 public:
  // For a cut that is about to be made. The first refusal is explained on stderr.
  bool suffices(const PageGuard& guard);

  // The pages of a lost cut go to the next child as well.
  void note_child_ended(bool committed) { carried_pages_ = committed ? 0 : forked_pages_; }

 private:
  format::MemoryHeadroom headroom_;
  uint64_t forked_pages_ = 0;
  uint64_t carried_pages_ = 0;
  bool explained_ = false;
};

}  // namespace heapreel::preload
