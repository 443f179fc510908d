#pragma once

#include "analysis/graph/retained_tree.h"
#include "analysis/state/cache.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// From the cache, or else made and then kept there. Throws Error as ObjectGraph does.
RetainedTree retained_tree(const State& state, const Cache& cache);

}  // namespace heapreel::analysis
