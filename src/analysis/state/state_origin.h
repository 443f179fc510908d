#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// Which process a state was taken from, and when.
struct StateOrigin {
  uint64_t pid = 0;
  uint64_t unix_ms = 0;
};

// The state is that of a recording or of a core.
StateOrigin origin_of(const State& state);

}  // namespace heapreel::analysis
