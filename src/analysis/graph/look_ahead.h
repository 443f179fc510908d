#pragma once

#include "analysis/graph/object_graph.h"

namespace heapreel::analysis {

// How many nodes' work it takes to fetch a line from memory.
inline constexpr size_t kLookAhead = 16;

// A breadth-first search jumps at every step, but knows where to. This fetches what the nodes that wait in `queue` will
// need, one link of the way at a time: where their edges are, the edges, and their first and last targets' `marks`.
[[gnu::always_inline]] inline void prefetch_search(const ObjectGraph& graph, std::span<const NodeId> queue,
                                                   const std::vector<NodeId>& marks) {
  if (queue.size() <= 3 * kLookAhead) return;
  const Edges& edges = graph.edges;
  __builtin_prefetch(&edges.starts[queue[3 * kLookAhead]]);
  const uint32_t first_edge = edges.starts[queue[2 * kLookAhead]];
  __builtin_prefetch(edges.targets.data() + first_edge);
  __builtin_prefetch(graph.slots.data() + first_edge);
  const std::span<const NodeId> targets = edges.from(queue[kLookAhead]);
  if (targets.empty()) return;
  __builtin_prefetch(&marks[targets.front()]);
  __builtin_prefetch(&marks[targets.back()]);
}

}  // namespace heapreel::analysis
