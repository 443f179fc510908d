#pragma once

#include "analysis/history/instance_stores.h"
#include "analysis/history/instance_tracker.h"
#include "analysis/history/trace_entries.h"

namespace heapreel::analysis {

// The traced stores to a tracker's field, also those to objects that are in no state.
class TracedInstances final : public InstanceStores {
 public:
  // Borrows the tracker.
  TracedInstances(const std::shared_ptr<Timeline>& timeline, const InstanceTracker& tracker)
      : tracker_(tracker), entries_(timeline) {}

  void start() override;
  const InstanceStore* next() override;
  bool accounts_for(Address in_now) const override;

  // In the epoch that was started.
  bool has_stores() const { return entries_.has_had_store(); }
  // As TraceEntries::keep_only().
  void keep_only(std::function<bool(hotspot::Value)> is_wanted) { entries_.keep_only(std::move(is_wanted)); }

 private:
  struct Owner {
    InstancePlaces places;
    Evidence evidence = Evidence::kExact;
    bool is_followed = true;  // By the replay, as far as the later state.
  };

  Owner find_owner(const TracedStore& store, uint32_t slot_number) const;

  const InstanceTracker& tracker_;
  TraceEntries entries_;
  const TraceEntries::Item* first_ = nullptr;
  std::vector<std::optional<Owner>> owners_;  // By the slot's number, less one.
  // The last values stored to objects that only a match leads to, by their places in the later state.
  std::unordered_map<Address, ValueSummary> matched_values_;
  InstanceStore given_;
};

}  // namespace heapreel::analysis
