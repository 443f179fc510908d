#pragma once

#include "analysis/graph/edges.h"
#include "analysis/state/progress.h"

namespace heapreel::analysis {

// A node's dominators are those that every path to it from kRootNode passes.
struct DominatorTree {
  std::vector<NodeId> parents;  // The nearest dominator. kNoNode for the root and for what it does not reach.
  std::vector<NodeId> order;    // The nodes that it reaches, each after its parent.
};

// Searches every node, where dominators_of() takes a shortcut. Needs 20 bytes a node, and 8 for each edge that leads
// back.
DominatorTree search_dominators(Edges edges, const Progress& progress);

}  // namespace heapreel::analysis
