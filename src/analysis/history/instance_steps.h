#pragma once

#include "analysis/history/history_steps.h"
#include "analysis/history/traced_instances.h"
#include "analysis/history/watched_instances.h"
#include "analysis/traces/trace_summary.h"
#include "analysis/writes/first_touch_attributor.h"

namespace heapreel::analysis {

// The history of a field of every instance: in each epoch the logged stores, and then what else the states show.
class InstanceSteps final : public HistorySteps {
 public:
  using Difference = InstanceTracker::Difference;

  // Borrows `anchor`, which must be part of a recording.
  InstanceSteps(const State& anchor, const InstanceField& field, uint64_t first_epoch = 0);

  bool advance() override;
  uint64_t epoch() const override { return tracker_.now().epoch(); }
  const HistoryEntry* next_store() override;
  void visit_state_changes(EntryVisitor visit) override;

  // The same two in parts, so that a filter pays only for the entries that it keeps.
  void skip_traced_unless(std::function<bool(hotspot::Value)> is_wanted) { traced_.keep_only(std::move(is_wanted)); }
  const InstanceStore* next_logged() { return stores_->next(); }
  // With the new value. Stops when `visit` gives false.
  void for_each_unexplained(FunctionRef<bool(const Difference&, hotspot::Value)> visit) const;
  HistoryEntry entry_of(const Difference& difference, hotspot::Value value);

  const InstanceTracker& tracker() const { return tracker_; }
  bool has_had_traced_stores() const { return has_had_traced_stores_; }

 private:
  InstanceTracker tracker_;
  TracedInstances traced_;
  WatchedInstances watched_;
  InstanceStores* stores_ = &watched_;  // The one that speaks for this epoch.
  std::optional<TraceCover> cover_;
  bool has_had_traced_stores_ = false;
  FleetingSites fleeting_;
  std::optional<FirstTouchAttributor> attributor_;
};

}  // namespace heapreel::analysis
