#pragma once

#include "preload/epochs/epoch_clock.h"
#include "preload/epochs/epoch_saver.h"
#include "preload/epochs/pause_follower.h"
#include "preload/faults/fault_handler.h"

namespace heapreel::preload {

struct Cut {
  format::Cause cause;
  uint64_t pause_start_ns = 0;
  const std::string* mark = nullptr;
  format::Requester requester;
  std::optional<format::Bytes> roots;  // The VM's own list.
  bool outside_safepoint = false;      // The JVM is dying, and no state follows this one.
  bool is_optional = false;            // It waits until --overhead can afford it.

  static Cut on_clock(uint64_t pause_start_ns) {
    return {.cause = format::Cause::kClock, .pause_start_ns = pause_start_ns, .is_optional = true};
  }
};

// Ends one epoch with a state, and begins the next. It runs on the VM thread inside a safepoint, unless the cut says
// otherwise.
class Cutter {
 public:
  using Wait = EpochSaver::Wait;

  Cutter(const protocol::RecorderOptions& options, RecordingState& state, EpochLogs& logs, UsedHeap& used,
         Watches& watches, FaultHandler& faults, PauseFollower& pauses, EpochSaver& saver, EpochClock& clock)
      : self_check_(options.self_check),
        keeps_garbage_(options.exact || options.at_gc || options.self_check),
        state_(state),
        logs_(logs),
        used_(used),
        watches_(watches),
        faults_(faults),
        pauses_(pauses),
        saver_(saver),
        clock_(clock) {}

  // False if the cut was put off, as with Wait::kNo it is rather than hold the program, or given up because the last
  // child has stalled. Throws Error.
  bool cut(const Cut& request, Wait wait);

 private:
  using Lock = EpochSaver::Lock;

  OverheadBudget::Pages choose_pages(const Lock& lock, const Gate::Closed& closed, const Cut& request, uint64_t now);
  void fix_state(const Lock& lock, const Gate::Closed& closed, const Cut& request, uint64_t now);
  snapshot::Job end_epoch(const Lock& lock, const Tracer::Barred& barred, const Gate::Closed& closed,
                          const Cut& request, uint64_t now);
  void follow_cut(const Gate::Closed& closed, const Cut& request, uint64_t now);

  const bool self_check_;
  const bool keeps_garbage_;
  RecordingState& state_;
  EpochLogs& logs_;
  UsedHeap& used_;
  Watches& watches_;
  FaultHandler& faults_;
  PauseFollower& pauses_;
  EpochSaver& saver_;
  EpochClock& clock_;
};

}  // namespace heapreel::preload
