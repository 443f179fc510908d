#pragma once

#include "analysis/leaks/path_patterns.h"
#include "analysis/leaks/trend.h"

namespace heapreel::analysis {

// One leak.
struct GrowingStructure {
  std::vector<PatternId>
      patterns;  // The structure, then any others that hold the same objects. None is within another.
  Trend trend;
  bool multiplies = false;  // It is no container, but threads or other roots that pile up.
};

// The sum over `patterns` of one of their figures, in each census. A pattern that is found empty keeps its earlier
// figure, as its objects may be under another owner for the moment.
std::vector<uint64_t> series_of(std::span<const PatternCensus> censuses, std::span<const PatternId> patterns,
                                uint64_t PatternTally::*figure);

// Less growth than this is not reported.
uint64_t least_growth(const PathPatterns& patterns);

// The innermost containers that account for what keeps growing.
std::vector<GrowingStructure> growing_structures(const PathPatterns& patterns, std::span<const PatternCensus> censuses);

}  // namespace heapreel::analysis
