#pragma once

#include "analysis/graph/retained_tree.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// A PATH to each of the nodes, through their holders. Each has been followed, and found to lead there. It starts at an
// address where no static field leads the whole way in a few steps.
std::vector<std::string> holder_paths(const State& state, const RetainedTree& tree, std::span<const NodeId> nodes);

}  // namespace heapreel::analysis
