#pragma once

#include "preload/epochs/cutter.h"
#include "preload/epochs/safepoint_queue.h"

namespace heapreel::preload {

// Decides on the cuts that nobody asks for, by the clock and around collections, and does the chores between cuts.
// Nothing here throws: a failure ends the recording.
class Scheduler {
 public:
  Scheduler(const hotspot::HeapSurvey& heap, bool at_gc, Wake& wake, RecordingState& state, UsedHeap& used,
            Watches& watches, FaultHandler& faults, PauseFollower& pauses, EpochSaver& saver, EpochClock& clock,
            Cutter& cutter, SafepointQueue& queue, const TracerSlot& tracer)
      : heap_(heap),
        at_gc_(at_gc),
        wake_(wake),
        state_(state),
        used_(used),
        watches_(watches),
        faults_(faults),
        pauses_(pauses),
        saver_(saver),
        clock_(clock),
        cutter_(cutter),
        queue_(queue),
        tracer_(tracer) {}

  // The work of the recorder's own thread, to be called again and again. Returns at the latest when `wake` is posted.
  void keep_time(JNIEnv* env);

  // On the VM thread, around each pause of the collector.
  void begin_pause();
  void end_pause();

  // On any thread, inside RecordingState::attempt(). Protects again what only the VM's own threads have opened.
  void protect_untouched();

 private:
  using Wait = EpochSaver::Wait;

  void join_mappings();
  void cut_on_clock(JNIEnv* env);
  bool is_trace_log_filling() const;
  void cut_for_trace_log(JNIEnv* env);
  void rearm_watches(JNIEnv* env);

  const hotspot::HeapSurvey& heap_;
  const bool at_gc_;
  Wake& wake_;
  RecordingState& state_;
  UsedHeap& used_;
  Watches& watches_;
  FaultHandler& faults_;
  PauseFollower& pauses_;
  EpochSaver& saver_;
  EpochClock& clock_;
  Cutter& cutter_;
  SafepointQueue& queue_;
  const TracerSlot& tracer_;
  // The recorder's thread alone uses these.
  uint64_t reprotect_at_ = EpochClock::kNever;
  uint64_t trace_cut_after_ = 0;
};

}  // namespace heapreel::preload
