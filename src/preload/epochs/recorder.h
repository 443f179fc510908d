#pragma once

#include "preload/epochs/cut_requests.h"
#include "preload/epochs/residence.h"
#include "preload/pages/replaceable.h"

namespace heapreel::preload {

// One recording: owns the parts, and joins them. Each part says which threads use it, and knows only the residence and
// those that are declared before it. The recorder's thread makes and destroys it, and a JVM has one at a time.
class Recorder {
 public:
  // How any other thread reaches it. Between two recordings there is none. Safe in the handler.
  class Current : public Replaceable<Recorder>::Use {
   public:
    Current() : Use(current_) {}
  };

  // It begins paused, and counts time from the state's clock. `jdk` is the java.version property. Throws Error.
  Recorder(Residence& residence, const protocol::RecorderOptions& options, const std::string& jdk, bool is_attached);
  Recorder(const Recorder&) = delete;
  // It must be paused, with no child at work, and the VM must announce no collections.
  ~Recorder();

  // Says whether any was new. They begin with the next epoch. Throws Error.
  bool add_watches(const protocol::RecorderOptions& more);
  void save_allocations(const snapshot::AllocationTable& table) { logs_.allocations = &table; }
  // Waits for the last child. False if it has stalled.
  bool is_saved();

  const std::string& path() const { return directory_->path(); }
  uint64_t max_size() const { return options_.max_size; }
  pthread_key_t thread_key() const { return logger_.thread_key(); }
  Watches& watches() { return watches_; }
  Scheduler& scheduler() { return scheduler_; }
  CutRequests& requests() { return requests_; }
  TracerSlot& tracer() { return logs_.tracer; }

 private:
  Watcher& watcher();
  format::Run describe_run(const std::string& jdk) const;

  static inline Replaceable<Recorder> current_;

  Residence& residence_;
  const hotspot::Vm& vm_ = residence_.vm;
  const hotspot::LiveObjects& objects_ = residence_.objects;
  RecordingState& state_ = residence_.state;
  protocol::RecorderOptions options_;
  std::optional<format::HeldDirectory> directory_;  // Made last, once all else is known to work.

  // What the fault handler reaches.
  EpochLogs logs_{options_, vm_.heap.reserved().size(), residence_.mark_rules};
  WriteLogger logger_{vm_, objects_, logs_.writes};
  Watches watches_{state_, residence_.conditions, residence_.private_pages};
  FaultHandler faults_{options_, state_, residence_.protection, residence_.dirty, logger_, watches_};

  // How to cut.
  OverheadBudget overhead_{options_.overhead_ppm, options_.exact, faults_.budget(), OverheadBudget::Usage::now()};
  snapshot::LeftOut left_out_{vm_.heap.reserved()};
  UsedHeap used_{vm_.heap, residence_.protection, residence_.dirty, left_out_};
  PauseFollower pauses_{vm_, objects_, state_, logs_, used_, left_out_, logger_, watches_, faults_, overhead_};
  EpochSaver saver_{vm_, objects_, left_out_, directory_, options_.max_size, logs_, faults_.budget(), overhead_};
  EpochClock clock_{static_cast<uint64_t>(options_.interval.count())};
  Cutter cutter_{options_, state_, logs_, used_, watches_, faults_, pauses_, saver_, clock_};

  // When to cut.
  Scheduler scheduler_;
  CutRequests requests_{state_, watches_, saver_, clock_, cutter_, residence_.queue, scheduler_, logs_.tracer};
};

}  // namespace heapreel::preload
