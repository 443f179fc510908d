#pragma once

// The data of each view. web/src/data.ts says what the keys mean.

#include "analysis/state/state.h"
#include "analysis/writes/epoch_groups.h"
#include "report/page/embedding.h"

namespace heapreel::report {

// The most bytes that each part takes. With the page's code, under 800 kB, and the steps and facts, under 600 kB, they
// come to less than 10 MB for any recording.
inline constexpr size_t kCollectionsBudget = 300'000;
inline constexpr size_t kMarksBudget = 300'000;
inline constexpr size_t kHeatBudget = 1'000'000;
inline constexpr size_t kWritesBudget = 3'800'000;
inline constexpr size_t kLeaksBudget = 600'000;
inline constexpr size_t kHistoriesBudget = 2'500'000;

// The page's unit of time is a step: one epoch, or a group of them in a longer recording.
inline constexpr uint64_t kMaxSteps = 2'500;

struct PageSource {
  const analysis::State& last_state;
  const format::Recording& recording;
  analysis::EpochGroups steps;
  const analysis::Progress& progress;
};

Json timeline_part(const PageSource& source);
Json heat_part(const PageSource& source);
Json writes_part(const PageSource& source);
Json leaks_part(const PageSource& source);
// Throws Error if one of the paths that were `asked` for leads nowhere. Watched paths are added.
Json histories_part(const PageSource& source, const std::vector<std::string>& asked);

}  // namespace heapreel::report
