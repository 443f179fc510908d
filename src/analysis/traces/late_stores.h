#pragma once

#include <set>

#include "analysis/state/timeline.h"
#include "analysis/traces/epoch_trace.h"

namespace heapreel::analysis {

// The value at a later or an earlier count of collections. Nothing if its referent cannot be followed there.
std::optional<hotspot::Value> moved_value(const Relocations& moves, hotspot::Value value, uint32_t from, uint32_t to);

// A cut can fall between a store and its probe, and so can several if the thread then waits for a core. Such a store is
// its thread's next in the log. This looks ahead for those, and holds the traces that it has read.
class LateStores {
 public:
  // Cuts that are further apart are taken to have let every thread run.
  static constexpr uint64_t kLongestStallNs = 500'000'000;

  struct Candidate {
    TracedStore store;  // As of the state.
    const EpochTrace* logged_in;
  };

  explicit LateStores(Timeline& timeline) : timeline_(timeline) {}

  // Forgets the traces before it. Earlier candidates are no longer valid.
  std::shared_ptr<const EpochTrace> begin_epoch(uint64_t epoch);
  // The stores that may have been made before the state that ends that epoch, though they were logged after it.
  std::vector<Candidate> candidates(const StoreFilter& filter);

  void take(const Candidate& late) { taken_.emplace(late.logged_in->epoch(), late.store.lane); }
  bool is_taken(const Candidate& late) const { return taken_.contains({late.logged_in->epoch(), late.store.lane}); }
  // For a store of the current epoch: whether an earlier one has had it.
  bool was_taken(const TracedStore& store) const { return store.opens_lane() && taken_.contains({epoch_, store.lane}); }
  void forget_taken() { taken_.clear(); }

 private:
  struct Epoch {
    std::shared_ptr<const EpochTrace> trace;
    std::optional<std::vector<EpochTrace::Lane>> lane_starts;
    std::shared_ptr<const Relocations> moves;
  };

  Epoch& open(uint64_t epoch);
  bool move_back_to_state(TracedStore& store, uint64_t logged_in);

  Timeline& timeline_;
  const StoreFilter first_stores_{.store = [](const TracedStore& store) { return store.opens_lane(); }};
  uint64_t epoch_ = 0;
  std::map<uint64_t, Epoch> epochs_;
  std::set<std::pair<uint64_t, uint32_t>> taken_;  // The epoch that logged each, and its lane.
};

}  // namespace heapreel::analysis
