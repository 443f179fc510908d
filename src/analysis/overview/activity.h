#pragma once

#include "analysis/state/progress.h"
#include "analysis/writes/epoch_groups.h"

namespace heapreel::analysis {

// The figures of one of the EpochGroups.
struct ActivityStep {
  uint64_t first_epoch = 0;
  format::IndexEntry last;
  uint64_t dirty_pages = 0;
  uint64_t measured_epochs = 0;  // Those that count towards `dirty_pages`.
  uint64_t collections = 0;
  uint64_t longest_pause_ns = 0;
  // How many of its epochs are coarsened, follow a gap, or are whole saves after the first state.
  uint64_t coarsened = 0;
  uint64_t gaps = 0;
  uint64_t whole_saves = 0;
  // From the start of its first gap to the end of its last.
  uint64_t gap_begin_ns = 0;
  uint64_t gap_end_ns = 0;
};

struct TimedCollection : format::Collection {
  uint64_t pause_ns = 0;
};

struct TimedMark {
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  std::string name;
};

// What went on in a recording over time, without a look at its heap.
struct Activity {
  format::IndexEntry start;
  std::vector<ActivityStep> steps;
  std::vector<TimedCollection> collections;  // Those that the recorder timed, longest first.
  std::vector<TimedMark> new_marks;          // Each name's first use.
  std::vector<TimedMark> repeated_marks;

  size_t mark_count() const { return new_marks.size() + repeated_marks.size(); }
  // At most `limit`, evenly spread. New ones go ahead of any repeat, so that one odd mark shows among thousands of
  // "tick".
  std::vector<const TimedMark*> notable_marks(size_t limit) const;
};

// Marks whose first `mark_prefix` bytes are the same count as repeats. The recording has at least one epoch.
Activity activity_of(const format::Recording& recording, const EpochGroups& groups, size_t mark_prefix,
                     const Progress& progress);

}  // namespace heapreel::analysis
