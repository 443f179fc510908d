#pragma once

#include <cstdint>
#include <span>
#include <vector>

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

}  // namespace heapreel::analysis
