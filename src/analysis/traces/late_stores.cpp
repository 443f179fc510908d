#include "analysis/traces/late_stores.h"

namespace heapreel::analysis {

using hotspot::Value;

std::optional<Value> moved_value(const Relocations& moves, Value value, uint32_t from, uint32_t to) {
  if (!value.is_reference() || !value.address()) return value;
  const Whereabouts place =
      from <= to ? moves.forward(value.address(), from, to) : moves.backward(value.address(), from, to);
  return place.known() ? std::optional(Value::of(place.address)) : std::nullopt;
}

LateStores::Epoch& LateStores::open(uint64_t epoch) {
  Epoch& opened = epochs_[epoch];
  if (!opened.trace) opened.trace = std::make_shared<EpochTrace>(timeline_.recording(), epoch);
  return opened;
}

std::shared_ptr<const EpochTrace> LateStores::begin_epoch(uint64_t epoch) {
  if (epoch < std::exchange(epoch_, epoch)) epochs_.erase(epochs_.upper_bound(epoch + 1), epochs_.end());
  epochs_.erase(epochs_.begin(), epochs_.lower_bound(epoch));
  taken_.erase(taken_.begin(), taken_.lower_bound({epoch, 0}));
  return open(epoch).trace;
}

bool LateStores::move_back_to_state(TracedStore& store, uint64_t logged_in) {
  for (uint64_t epoch = logged_in; epoch > epoch_; --epoch) {
    const uint32_t earlier = timeline_.recording().entry(epoch - 1).collections;
    if (store.collections == earlier) continue;
    std::shared_ptr<const Relocations>& moves = epochs_[epoch].moves;
    if (!moves) moves = timeline_.relocations(epoch);
    const auto back = [&](Value value) {
      return moved_value(*moves, value, store.collections, Relocations::kEpochStart);
    };
    const auto owner = back(Value::of(store.owner));
    const auto value = back(store.value);
    const auto old = back(store.old);
    if (!owner || !value || !old) return false;
    store.owner = owner->address();
    store.value = *value;
    store.old = *old;
    store.collections = earlier;
  }
  return true;
}

std::vector<LateStores::Candidate> LateStores::candidates(const StoreFilter& filter) {
  constexpr uint64_t kMostEpochs = 64;
  const format::Recording& recording = timeline_.recording();
  const uint64_t cut_ns = recording.entry(epoch_).time_ns;
  std::vector<Candidate> found;
  std::set<uint32_t> lanes_met;
  for (uint64_t epoch = epoch_ + 1; epoch <= std::min(timeline_.last_epoch(), epoch_ + kMostEpochs); ++epoch) {
    if (recording.entry(epoch - 1).time_ns > cut_ns + kLongestStallNs) break;
    if (!recording.entry(epoch).has(format::Stream::kTraceStores)) continue;
    Epoch& later = open(epoch);
    if (!later.lane_starts) later.lane_starts = later.trace->lane_starts(first_stores_);
    for (const EpochTrace::Lane& lane : *later.lane_starts) {
      TracedStore store = *lane.head();
      if (!lanes_met.insert(store.lane).second || taken_.contains({epoch, store.lane})) continue;
      if ((filter.kind && !filter.kind(*store.site, *store.owner_class)) || !move_back_to_state(store, epoch)) continue;
      store.time_ns = cut_ns;
      if (filter.owners && !std::ranges::binary_search(filter.owners(store.collections), store.owner)) continue;
      if (!filter.store || filter.store(store)) found.push_back({store, later.trace.get()});
    }
  }
  return found;
}

}  // namespace heapreel::analysis
