#pragma once

#include "analysis/state/timeline.h"
#include "analysis/traces/epoch_trace.h"
#include "analysis/writes/attribution.h"

namespace heapreel::analysis {

// A traced store as the other logs' entries are shown. It has no instruction, and no target yet.
LoggedWrite write_of(const TracedStore& store, const TraceNames& names, uint64_t epoch,
                     const format::ObjectLayout& layout);

// The slot's name, as in "total" or "[3]".
std::string slot_name(const TracedStore& store);

// Where the object is in the state after the store, or else in the state before. Its address is null if in neither.
WriteTarget target_of(const TracedStore& store, Timeline& timeline, uint64_t epoch);

// A traced store that outlives its visit.
class KeptStore {
 public:
  KeptStore(const TracedStore& store, std::shared_ptr<const TraceNames> names)
      : store_(store), thread_(store.thread), names_(std::move(names)) {
    store_.thread = {};
    store_.content = {};
  }

  const TracedStore& store() const { return store_; }
  LoggedWrite write(uint64_t epoch, const format::ObjectLayout& layout) const {
    LoggedWrite write = write_of(store_, *names_, epoch, layout);
    write.thread = thread_;
    return write;
  }

 private:
  TracedStore store_;
  std::string thread_;
  std::shared_ptr<const TraceNames> names_;
};

// An even spread of each site's stores in the epoch, and some of those that have a stack.
std::vector<KeptStore> sample_traced_stores(const format::Recording& recording, uint64_t epoch);

}  // namespace heapreel::analysis
