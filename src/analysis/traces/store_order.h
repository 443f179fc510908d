#pragma once

#include "analysis/traces/epoch_trace.h"

namespace heapreel::analysis {

// Steps through an epoch's traced stores, either way and from any instant. A step unpacks about a chunk for each
// thread, however many stores there are. Every method may throw DamageError.
class StoreOrder {
 public:
  StoreOrder(const format::Recording& recording, uint64_t epoch) : trace_(recording, epoch) {}

  const EpochTrace& trace() const { return trace_; }

  // The nearest wanted store beyond `from`, or null. It lasts until the next call.
  const TracedStore* next(const Instant& from, Direction direction, const StoreFilter& filter = {});

 private:
  using Chunk = EpochTrace::Chunk;

  std::optional<Instant> next_in(const Chunk& chunk, const Instant& from, Direction direction,
                                 const StoreFilter& filter) const;

  EpochTrace trace_;
  std::optional<EpochTrace::Lane> found_;
  StoreFilter only_found_;
};

}  // namespace heapreel::analysis
