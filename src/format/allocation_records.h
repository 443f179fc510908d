#pragma once

// The records of Stream::kAllocations. An epoch lacks the stream if it would be the same as the last one's.

#include "format/records.h"

namespace heapreel::format {

// Begins the stream, which may list no sample.
struct AllocationSampling {
  uint64_t taken = 0;  // Since the recording began, whether their objects live or not.
  HEAPREEL_RECORD(kAllocationSampling, self.taken)
};

// An object that was picked as it was allocated, and that no collection has freed.
struct AllocationSample {
  Address object;
  uint64_t bytes = 0;  // Of allocation that it stands for.
  uint64_t time_ns = 0;
  Bytes frames;  // As in Write.
  HEAPREEL_RECORD(kAllocationSample, self.object, self.bytes, self.time_ns, self.frames)
};

}  // namespace heapreel::format
