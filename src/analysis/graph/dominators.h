#pragma once

#include <span>
#include <vector>

#include "analysis/state/progress.h"

namespace heapreel::analysis {

using NodeId = uint32_t;
inline constexpr NodeId kRootNode = 0;
inline constexpr NodeId kNoNode = UINT32_MAX;

// A directed graph, as each node's targets one after another.
struct Edges {
  std::vector<uint32_t> starts;  // Into `targets`: one for each node, and one for the end.
  std::vector<NodeId> targets;

  size_t nodes() const { return starts.size() - 1; }
  std::span<const NodeId> from(NodeId node) const {
    return std::span(targets).subspan(starts[node], starts[node + 1] - starts[node]);
  }
};

// A node's dominators are those that every path to it from kRootNode passes.
struct DominatorTree {
  std::vector<NodeId> parents;  // The nearest dominator. kNoNode for the root and for what it does not reach.
  std::vector<NodeId> order;    // The nodes that it reaches, each after its parent.
};

// Takes the edges so as to free them early. Needs 9 bytes a node, and up to 24 more for one that leads to a shared one.
DominatorTree dominators_of(Edges edges, const Progress& progress = {});

}  // namespace heapreel::analysis
