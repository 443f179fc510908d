#include "analysis/graph/dominator_search.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "analysis/state/large_vector.h"
#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

// Lengauer and Tarjan's algorithm with simple path compression. Nodes go by their number in depth-first order.
class DominatorSearch {
 public:
  DominatorSearch(const Edges& edges, const Progress& progress)
      : nodes_(edges.nodes()), meter_(progress, "finding dominators", 3 * nodes_, 1 << 18) {
    sort_edges(edges, number_nodes(edges));
  }

  DominatorTree run() {
    const auto count = static_cast<uint32_t>(order_.size());
    best_ = large_vector<uint32_t>(count);
    std::iota(best_.begin(), best_.end(), 0);
    // One word a node serves in turn as the head of its bucket, its link in another's bucket, and its dominator.
    auto words = large_vector<uint32_t>(count);
    for (uint32_t node = count; node-- > 0;) {
      for (uint32_t waiting = words[node]; waiting != 0;) {
        const uint32_t best = best_above(waiting, node);
        waiting = std::exchange(words[waiting], semi_[best] < node ? best : node);
      }
      for (; !back_edges_.empty() && back_edges_.back().first == node; back_edges_.pop_back()) {
        semi_[node] = std::min(semi_[node], semi_[best_above(back_edges_.back().second, node)]);
      }
      words[node] = semi_[node] == ancestors_[node] ? semi_[node] : std::exchange(words[semi_[node]], node);
      meter_.advance(1);
    }
    for (uint32_t node = 1; node < count; ++node) {
      if (words[node] != semi_[node]) words[node] = words[words[node]];
    }

    std::vector<NodeId> parents = std::move(best_);
    parents.assign(nodes_, kNoNode);
    for (uint32_t node = 1; node < count; ++node) parents[order_[node]] = order_[words[node]];
    return {std::move(parents), std::move(order_)};
  }

 private:
  std::vector<uint32_t> number_nodes(const Edges& edges) {
    auto numbers = large_vector(nodes_, kNoNode);
    std::vector<uint32_t> next_edges;
    for (auto* each : {&order_, &ancestors_, &next_edges}) reserve_large(*each, nodes_);
    const auto enter = [&](NodeId node, uint32_t parent) {
      numbers[node] = order_.size();
      order_.push_back(node);
      ancestors_.push_back(parent);
      next_edges.push_back(edges.starts[node]);
      meter_.advance(1);
      return numbers[node];
    };
    for (uint32_t current = enter(kRootNode, 0);;) {
      if (next_edges[current] < edges.starts[order_[current] + 1]) {
        const NodeId target = edges.targets[next_edges[current]++];
        if (numbers[target] == kNoNode) current = enter(target, current);
      } else if (current == 0) {
        return numbers;
      } else {
        current = ancestors_[current];
      }
    }
  }

  // An edge from a lower number counts at once, so only the others are kept.
  void sort_edges(const Edges& edges, const std::vector<uint32_t>& numbers) {
    semi_ = large_copy(ancestors_);
    for (uint32_t source = 0; source < order_.size(); ++source) {
      for (const NodeId node : edges.from(order_[source])) {
        const uint32_t target = numbers[node];
        if (source < target) semi_[target] = std::min(semi_[target], source);
        // Nothing betters the root.
        if (source > target && semi_[target] != 0) back_edges_.emplace_back(target, source);
      }
      meter_.advance(1);
    }
    std::sort(back_edges_.begin(), back_edges_.end());
  }

  // Of `node` and its ancestors with numbers over `limit`, the one with the lowest semidominator.
  uint32_t best_above(uint32_t node, uint32_t limit) {
    // The links are reversed on the way up and shortened on the way down, which needs no stack.
    uint32_t below = kNoNode;
    while (ancestors_[node] > limit) below = std::exchange(node, std::exchange(ancestors_[node], below));
    while (below != kNoNode) {
      if (semi_[best_[node]] < semi_[best_[below]]) best_[below] = best_[node];
      node = std::exchange(below, std::exchange(ancestors_[below], ancestors_[node]));
    }
    return best_[node];
  }

  size_t nodes_;
  ProgressMeter meter_;
  std::vector<NodeId> order_;
  std::vector<uint32_t> ancestors_;
  std::vector<uint32_t> semi_;
  std::vector<uint32_t> best_;
  std::deque<std::pair<uint32_t, uint32_t>> back_edges_;  // Target, then source.
};

}  // namespace

DominatorTree search_dominators(Edges edges, const Progress& progress) {
  DominatorSearch search(edges, progress);
  release_large(edges.starts, edges.targets);  // The search needs the room.
  return search.run();
}

}  // namespace heapreel::analysis
