#pragma once

#include "preload/allocations/allocation_sampler.h"
#include "preload/epochs/cut_requests.h"

namespace heapreel::preload {

// One JVM's recording: owns the parts, and joins them. Each part says which threads use it, and knows only those that
// are declared before it.
class Recorder {
 public:
  // Must be constructed on a Java thread, and then live as long as the process. It begins paused. `wake` is what the
  // scheduler sleeps on. Throws Error.
  Recorder(const hotspot::Vm& vm, const protocol::RecorderOptions& options, const std::string& jdk, sem_t& wake);

  // Must come before the first start.
  void connect(jvmtiEnv* jvmti) { queue_.safepoint.emplace(jvmti, vm_, objects_); }

  // The same. Throws Error.
  AllocationSampler& sample_allocations(JavaVM* java);

  RecordingState& state() { return state_; }
  Watches& watches() { return watches_; }
  Scheduler& scheduler() { return scheduler_; }
  CutRequests& requests() { return requests_; }
  MarkConditions& conditions() { return conditions_; }
  MarkRules& mark_rules() { return logs_.mark_rules; }
  TracerSlot& tracer() { return logs_.tracer; }
  Tracer::Setup tracer_setup() {
    return {vm_, objects_, state_, conditions_, options_.max_size, !options_.watches.empty(), wake_};
  }

 private:
  std::unique_ptr<Watcher> make_watcher();

  const hotspot::Vm& vm_;
  const protocol::RecorderOptions options_;
  sem_t& wake_;
  const hotspot::LiveObjects objects_{vm_};
  std::optional<format::HeldDirectory> directory_;  // Made last, once all else is known to work.

  // What the fault handler reaches.
  DirtyPages dirty_{vm_.heap.reserved()};
  PageProtection protection_{vm_.heap.reserved(), dirty_};
  RecordingState state_;
  EpochLogs logs_{options_, vm_.heap.reserved().size()};
  WriteLogger logger_{vm_, objects_, logs_.writes};
  MarkConditions conditions_;
  Watches watches_{state_, conditions_, make_watcher()};
  FaultHandler faults_{options_, state_, protection_, dirty_, logger_, watches_};

  std::optional<AllocationSampler> sampler_;

  // How to cut.
  OverheadBudget overhead_{options_.overhead_ppm, options_.exact, faults_.budget(), OverheadBudget::Usage::now()};
  snapshot::LeftOut left_out_{vm_.heap.reserved()};
  UsedHeap used_{vm_.heap, protection_, dirty_, left_out_};
  PauseFollower pauses_{vm_, objects_, state_, logs_, used_, left_out_, logger_, watches_, faults_, overhead_};
  EpochSaver saver_{vm_, objects_, left_out_, directory_, options_.max_size, logs_, faults_.budget(), overhead_};
  EpochClock clock_{static_cast<uint64_t>(options_.interval.count())};
  Cutter cutter_{options_, state_, logs_, used_, watches_, faults_, pauses_, saver_, clock_};

  // When to cut.
  SafepointQueue queue_;
  Scheduler scheduler_;
  CutRequests requests_{state_, watches_, saver_, clock_, cutter_, queue_, scheduler_, logs_.tracer};
};

}  // namespace heapreel::preload
