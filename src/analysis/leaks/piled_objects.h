#pragma once

#include "analysis/leaks/growing_structures.h"
#include "analysis/leaks/leak_suspect.h"

namespace heapreel::analysis {

// Fills in what the objects of a suspect, which has its address and classes, have in common, where those that came
// after `since_ns` were made, and whether they are keys that have changed.
void describe_piled_objects(const ObjectGraph& graph, std::span<const PatternMatch> matches,
                            const PathPatterns& patterns, const GrowingStructure& leak, uint64_t since_ns,
                            LeakSuspect& suspect);

}  // namespace heapreel::analysis
