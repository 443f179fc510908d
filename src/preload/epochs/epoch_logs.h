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
  EpochLogs(const protocol::RecorderOptions& options, uint64_t heap_size);

  // Gives the job all that is not yet on disk.
  void hand_over(const Gate::Closed& closed, snapshot::Job& job);
  // Once the job's child has committed.
  void drop_committed();

  RecordLog writes;
  RecordLog collections;
  RecordLog moves;
  RecordLog watches;
  MarkRules mark_rules;
  std::atomic<const snapshot::AllocationTable*> allocations = nullptr;
  TracerSlot tracer = nullptr;  // It has logs of its own.
};

}  // namespace heapreel::preload
