#pragma once

// What holds a leak, in the last state.

#include "analysis/leaks/growing_structures.h"
#include "analysis/leaks/leak_suspect.h"

namespace heapreel::analysis {

// The threads through which these objects are reached, and those that have one of them as their context class loader.
std::vector<LeakHolder> threads_holding(const OwnerTree& tree, std::span<const NodeId> objects);

// A container outside a leak that refers to much of what piles up in it.
struct SecondHolder {
  size_t leak = 0;
  NodeId container = kRootNode;
};

std::vector<SecondHolder> second_holders(const OwnerTree& tree, std::span<const PatternMatch> matches,
                                         const PathPatterns& patterns, std::span<const PatternCensus> censuses,
                                         std::span<const GrowingStructure> leaks);

// For each pattern, the leak that it is within, or `leaks.size()`.
std::vector<size_t> leaks_by_pattern(const PathPatterns& patterns, std::span<const GrowingStructure> leaks);

}  // namespace heapreel::analysis
