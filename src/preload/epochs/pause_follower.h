#pragma once

#include "preload/epochs/collection_tracker.h"
#include "preload/epochs/epoch_logs.h"
#include "preload/epochs/overhead_budget.h"
#include "preload/epochs/used_heap.h"
#include "preload/faults/fault_handler.h"

namespace heapreel::preload {

// Keeps the count of collections, the logs and the watches in step with the collector's pauses. It runs on the VM
// thread, but for the last cut of a dying JVM.
class PauseFollower {
 public:
  PauseFollower(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordingState& state, EpochLogs& logs,
                UsedHeap& used, const snapshot::LeftOut& left_out, WriteLogger& logger, Watches& watches,
                FaultHandler& faults, OverheadBudget& overhead)
      : vm_(vm),
        state_(state),
        logs_(logs),
        used_(used),
        logger_(logger),
        watches_(watches),
        faults_(faults),
        overhead_(overhead),
        tracker_(vm, objects, left_out, logs.collections, logs.moves) {}

  // These three close the gate.
  void begin_pause();
  format::CollectionKind end_pause(uint64_t now);
  // Ends a pause that no cut follows. `since` is when end_pause() was done.
  void protect_after_pause(uint64_t since);

  // The last thing in any pause, even one in which the recording ended.
  void admit_probes() { barred_.reset(); }

  // Inside a safepoint, with probes barred.
  void note_unannounced_collections(const Gate::Closed& closed, uint64_t now);
  // Readers take this for a full collection, across which they match objects and trust no address.
  void note_untracked_moves(const Gate::Closed& closed, uint64_t now);
  // What was last surveyed is part of a state.
  void note_state(const Gate::Closed& closed) { tracker_.note_state(used_.spaces(closed)); }

  // The time that following has added to pauses.
  void add_tracking_ns(uint64_t spent) {
    tracking_ns_ += spent;
    overhead_.note_time_in_pause(spent);
  }
  uint64_t take_tracking_ns(const Gate::Closed& /*closed*/) { return std::exchange(tracking_ns_, 0); }

 private:
  void count_collection(const Gate::Closed& closed);

  const hotspot::Vm& vm_;
  RecordingState& state_;
  EpochLogs& logs_;
  UsedHeap& used_;
  WriteLogger& logger_;
  Watches& watches_;
  FaultHandler& faults_;
  OverheadBudget& overhead_;
  CollectionTracker tracker_;
  std::vector<format::Space> spaces_before_pause_;
  std::optional<Tracer::Barred> barred_;  // For the length of a pause.
  uint64_t tracking_ns_ = 0;
};

}  // namespace heapreel::preload
