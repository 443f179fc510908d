#pragma once

#include "analysis/leaks/leak_suspect.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// Where the objects that `is_wanted` takes were made, from `since_ns` on, by the samples of --allocations. Most bytes
// first.
std::vector<AllocationSite> allocation_sites(const State& state, uint64_t since_ns,
                                             FunctionRef<bool(Address)> is_wanted);

bool has_allocation_samples(const format::Recording& recording);

}  // namespace heapreel::analysis
