#pragma once

#include "analysis/state/progress.h"
#include "analysis/writes/epoch_groups.h"

namespace heapreel::analysis {

// How many pages changed, by address and time. Whole saves store unchanged pages too, and what changed in a gap has no
// time, so neither is counted.
struct ChangeMap {
  uint64_t band_size = kPageSize;
  // By offset from the heap's start in units of `band_size`: a count for each group. Only bands with a change are here.
  std::map<uint64_t, std::vector<uint64_t>> bands;

  // Doubles the size of the bands until there are no more than this many, which is at least 1.
  void widen_to(size_t max_bands);
};

ChangeMap map_changes(const format::Recording& recording, const EpochGroups& groups, size_t max_bands,
                      const Progress& progress);

}  // namespace heapreel::analysis
