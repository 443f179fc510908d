#pragma once

#include "preload/marks/mark_rules.h"
#include "preload/pages/gate.h"
#include "preload/stores/record_log.h"
#include "preload/trace/tracer.h"
#include "protocol/recorder_options.h"
#include "snapshot/job.h"

namespace heapreel::preload {

// The records of an epoch, a log for each stream. Any thread that is passing the gate or has closed it may add to them.
struct EpochLogs {
  EpochLogs(const protocol::RecorderOptions& options, uint64_t heap_size, MarkRules& rules);

  // On the recorder's thread. Throws Error.
  RecordLog& make_watch_log();

  // Gives the job all that is not yet on disk.
  void hand_over(const Gate::Closed& closed, snapshot::Job& job);
  // Once the job's child has committed.
  void drop_committed();

  RecordLog writes;
  RecordLog collections;
  RecordLog moves;
  MarkRules& mark_rules;
  std::atomic<const snapshot::AllocationTable*> allocations = nullptr;
  TracerSlot tracer = nullptr;  // It has logs of its own.

 private:
  std::optional<RecordLog> watch_storage_;
  std::atomic<RecordLog*> watches_ = nullptr;
};

}  // namespace heapreel::preload
