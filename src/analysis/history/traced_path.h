#pragma once

#include "analysis/history/path_tracker.h"
#include "analysis/history/trace_entries.h"
#include "analysis/traces/trace_summary.h"

namespace heapreel::analysis {

// The traced stores to what a path leads to in either of an epoch's two states.
class TracedPath {
 public:
  // Borrows the tracker.
  TracedPath(const std::shared_ptr<Timeline>& timeline, const PathTracker& tracker)
      : tracker_(tracker), entries_(timeline) {}

  // When the tracker has moved to an epoch.
  void start();

  struct Item {
    HistoryEntry* entry = nullptr;
    const ValueSummary* value = nullptr;
    uint64_t key = 0;  // As in TrackedSlots.
  };
  // Oldest first, and then null. One lasts until the next call.
  const Item* next();

  // Once they have run out.
  bool has_entries_for(uint64_t key) const { return ends_in_later_owner_.contains(key); }
  // The keys with entries that do not end with what the path leads to in the later state.
  std::vector<uint64_t> keys_left_behind() const;
  // Whether a field that the path leads to in the later state was traced throughout the epoch.
  bool covers(uint64_t key) const;
  // Whether the path ends in the same object in both states.
  bool has_one_owner() const;

 private:
  bool is_to_later_owner(const TracedStore& store) const;
  std::optional<uint64_t> key_of(const TracedStore& store) const;
  const Counterpart& successor() const;

  const PathTracker& tracker_;
  TraceEntries entries_;
  std::shared_ptr<const Relocations> moves_;
  mutable std::optional<Counterpart> successor_;  // Of the earlier state's owner.
  mutable std::optional<TraceCover> cover_;
  std::map<uint64_t, bool> ends_in_later_owner_;
  std::map<uint64_t, ValueSummary> matched_values_;  // The last stored before a collection that only a match crosses.
  Item item_;
};

}  // namespace heapreel::analysis
