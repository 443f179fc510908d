#pragma once

#include <map>

#include "analysis/history/instance_stores.h"
#include "analysis/history/instance_tracker.h"
#include "analysis/history/watch_log.h"

namespace heapreel::analysis {

// The stores that watches trapped to a tracker's field. Those to an object that is in neither of the epoch's states are
// left out, as nothing tells its class.
class WatchedInstances final : public InstanceStores {
 public:
  // Borrows both.
  WatchedInstances(const format::Recording& recording, const InstanceTracker& tracker);

  void start() override;
  const InstanceStore* next() override;
  bool accounts_for(Address in_now) const override { return owners_.contains({Address(), in_now}); }

 private:
  struct Owner {
    InstancePlaces places;
    Evidence evidence = Evidence::kExact;
    HistoryEntry::Instance instance;
    hotspot::Slot slot;
    uint32_t watch = 0;  // The one that speaks for it, should several be on it.
    std::optional<ValueSummary> last;
  };
  struct Site {
    HistoryEntry entry;
    bool needs_proof = true;
  };
  using Owners = std::map<std::pair<Address, Address>, Owner>;

  Owner* owner_of(const format::WatchedChange& change, size_t stint);
  Owner* find_owner(const format::WatchedChange& change, size_t stint);
  bool is_news(const Owner& owner, const ValueSummary& found) const;
  const InstanceStore* give(HistoryEntry& entry, Owner& owner, ValueSummary value);
  const InstanceStore* unlogged(Owner& owner, ValueSummary value, const format::WatchedChange* change);
  const InstanceStore* store(const format::WatchedChange& change, Owner& owner);

  const InstanceTracker& tracker_;
  WatchLog log_;
  std::vector<bool> is_on_field_;  // By watch, going by the field's name.

  // The rest is about this epoch.
  std::optional<WatchLog::Cursor> cursor_;
  const format::WatchedChange* waiting_ = nullptr;  // Its store comes after the entry that was last given.
  Owners owners_;  // By the place in the later state, and only if there is none by that in the earlier.
  std::optional<Owners::iterator> unchecked_;  // Once the log has run out: the next to compare with the later state.
  std::map<std::pair<uint32_t, size_t>, Owner*> stints_;
  std::map<std::pair<uint64_t, uint32_t>, Site> sites_;
  HistoryEntry unlogged_;
  InstanceStore given_;
};

}  // namespace heapreel::analysis
