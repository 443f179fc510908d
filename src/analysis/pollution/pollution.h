#pragma once

#include "analysis/pollution/leftover.h"
#include "analysis/pollution/test_spans.h"

namespace heapreel::analysis {

struct Pollution {
  struct Span : TestSpan {
    std::vector<Leftover> leftovers;
  };

  std::vector<Span> spans;  // Those that left something.
  uint64_t tests = 0;
  uint64_t overlapping_tests = 0;
  uint64_t unjudged_tests = 0;  // Their marks are not both there.
};

// What each test of a recording made with --tests left changed in static state. With `takes_all`, that includes what
// classes' initialisers did, and the caches of the JDK and the test tools. Throws Error if there is no test.
Pollution find_pollution(const std::shared_ptr<Timeline>& timeline, bool takes_all, const Progress& progress);

}  // namespace heapreel::analysis
