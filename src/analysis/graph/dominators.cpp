#include "analysis/graph/dominators.h"

#include <algorithm>

#include "analysis/state/large_vector.h"

// Most objects have one referrer, which is then their dominator. So the search, whose every step is a jump in memory,
// gets only the shared nodes and those that lead to them. The rest takes a few passes in order of address.

namespace heapreel::analysis {
namespace {

constexpr size_t kFetchAhead = 48;

// Each node's only referrer, kNoNode if it has none, and itself if it has several.
std::vector<NodeId> sole_referrers(const Edges& edges) {
  auto referrers = large_vector(edges.nodes(), kNoNode);
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    for (size_t edge = edges.starts[node]; edge < edges.starts[node + 1]; ++edge) {
      if (edge + kFetchAhead < edges.targets.size()) __builtin_prefetch(&referrers[edges.targets[edge + kFetchAhead]]);
      const NodeId target = edges.targets[edge];
      NodeId& referrer = referrers[target];
      // What the root holds, it dominates, whoever else refers to it.
      if (target != node && referrer != kRootNode) referrer = referrer == kNoNode || referrer == node ? node : target;
    }
  }
  referrers[kRootNode] = kNoNode;
  return referrers;
}

// The root, and the nodes that are shared or lead to one that is, in order.
std::vector<NodeId> nodes_to_search(const Edges& edges, const std::vector<NodeId>& referrers) {
  std::vector<bool> is_shared(edges.nodes());
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    if (referrers[node] == node) is_shared[node] = true;
  }
  std::vector<bool> is_needed = is_shared;
  is_needed[kRootNode] = true;
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    for (const NodeId target : edges.from(node)) {
      if (!is_shared[target]) continue;
      for (NodeId above = node; above != kNoNode && !is_needed[above]; above = referrers[above])
        is_needed[above] = true;
    }
  }
  std::vector<NodeId> nodes;
  reserve_large(nodes, std::count(is_needed.begin(), is_needed.end(), true));
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    if (is_needed[node]) nodes.push_back(node);
  }
  return nodes;
}

// The edges among `nodes`, which go by their positions in it.
Edges edges_among(Edges all, const std::vector<NodeId>& nodes) {
  auto positions = large_vector(all.nodes(), kNoNode);
  for (NodeId position = 0; position < nodes.size(); ++position) positions[nodes[position]] = position;
  uint32_t kept = 0;
  for (NodeId position = 0; position < nodes.size(); ++position) {
    const std::span<const NodeId> targets = all.from(nodes[position]);
    all.starts[position] = kept;
    for (const NodeId target : targets) {
      if (positions[target] != kNoNode) all.targets[kept++] = positions[target];
    }
  }
  all.starts[nodes.size()] = kept;
  all.starts.resize(nodes.size() + 1);
  all.targets.resize(kept);
  release_large(positions);
  return all;
}

// Parents first, and otherwise by number. Takes the parent from a node whose parents do not lead to the root.
std::vector<NodeId> order_from_root(std::vector<NodeId>& parents) {
  enum Mark : uint8_t { kUnseen, kClimbed, kPlaced };
  auto marks = large_vector(parents.size(), kUnseen);
  std::vector<NodeId> order;
  reserve_large(order, parents.size());
  order.push_back(kRootNode);
  marks[kRootNode] = kPlaced;
  for (NodeId node = 1; node < parents.size(); ++node) {
    if (node + kFetchAhead < parents.size() && parents[node + kFetchAhead] != kNoNode)
      __builtin_prefetch(&marks[parents[node + kFetchAhead]]);
    const size_t first = order.size();
    NodeId above = node;
    for (; above != kNoNode && marks[above] == kUnseen; above = parents[above]) {
      marks[above] = kClimbed;
      order.push_back(above);
    }
    const std::span<NodeId> climbed = std::span(order).subspan(first);
    if (above != kNoNode && marks[above] == kPlaced) {
      for (const NodeId each : climbed) marks[each] = kPlaced;
      std::reverse(climbed.begin(), climbed.end());
    } else {
      for (const NodeId each : climbed) parents[each] = kNoNode;
      order.resize(first);
    }
  }
  release_large(marks);
  return order;
}

}  // namespace

DominatorTree dominators_of(Edges edges, const Progress& progress) {
  std::vector<NodeId> parents = sole_referrers(edges);
  {
    const std::vector<NodeId> nodes = nodes_to_search(edges, parents);
    Edges among = edges_among(std::move(edges), nodes);
    const std::vector<NodeId> found = search_dominators(std::move(among), progress).parents;
    for (NodeId position = 0; position < nodes.size(); ++position)
      parents[nodes[position]] = found[position] != kNoNode ? nodes[found[position]] : kNoNode;
  }
  std::vector<NodeId> order = order_from_root(parents);
  return {std::move(parents), std::move(order)};
}

}  // namespace heapreel::analysis
