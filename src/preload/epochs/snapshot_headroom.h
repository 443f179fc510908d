#pragma once

#include "base/memory_headroom.h"

namespace heapreel::preload {

// While the child lives, each page of it that the program writes is copied, and a full collection can write them all.
// This tells whether memory has room for that. For one thread at a time.
class SnapshotHeadroom {
 public:
  // For a cut that is about to fork this much of the heap. The first refusal is explained on stderr.
  bool suffices(uint64_t bytes);

 private:
  MemoryHeadroom headroom_;
  bool explained_ = false;
};

}  // namespace heapreel::preload
