#pragma once

#include "analysis/history/watch_log.h"
#include "analysis/state/marks.h"
#include "analysis/traces/trace_summary.h"
#include "format/ending.h"

namespace heapreel::analysis {

// What a recording is, and how it ended.
struct RecordingSummary {
  format::Run run;  // Its texts point into the recording.
  std::vector<std::string> command;
  bool compressed_oops = false;
  uint32_t format_version = 0;
  uint64_t stored_bytes = 0;

  format::Ending ending;
  bool complete = false;  // The last state is the one cut at the JVM's exit.
  bool live = false;      // A JVM still holds it.
  bool last_at_safepoint = true;
  std::optional<uint64_t> out_of_memory_epoch;  // The last such.

  uint64_t kept_epochs = 0;
  uint64_t dropped_epochs = 0;  // Also the number of the first one kept.
  uint64_t first_kept_ns = 0;
  uint64_t duration_ns = 0;       // Of the whole run, as is `collections`.
  uint32_t collections = 0;       // Each gap counts as one.
  uint64_t seen_collections = 0;  // The real ones since the first state that is kept.
  uint64_t gaps = 0;

  // What was given up to keep within budgets, in the epochs that are kept.
  uint64_t put_off_epochs = 0;
  uint64_t put_off_ns = 0;
  uint64_t coarsened_epochs = 0;
  uint64_t unlogged_pages = 0;

  std::vector<WatchSummary> watches;
  uint64_t trapped_stores = 0;
  TraceSummary trace;
  bool has_allocation_samples = false;
  std::vector<MarkRuleSummary> mark_rules;

  uint64_t all_epochs() const { return dropped_epochs + kept_epochs; }
};

RecordingSummary summarize(const format::Recording& recording);

}  // namespace heapreel::analysis
