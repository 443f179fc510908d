#pragma once

#include "analysis/graph/root_chain.h"

namespace heapreel::analysis {

// Goes back through the state's recording to give each link its `since` and `attribution`. Returns how long these
// fields and indexes have led from the root to the object, unless the chain is not a plain path.
std::optional<Since> date_chain(const State& state, RootChain& chain);

}  // namespace heapreel::analysis
