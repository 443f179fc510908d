#include "analysis/graph/histogram.h"

#include <algorithm>
#include <utility>

#include "analysis/graph/tree_supply.h"
#include "analysis/state/large_vector.h"

namespace heapreel::analysis {
namespace {

constexpr uint32_t kNoRow = UINT32_MAX;

// Each class is given what those of its instances retain that are not inside another. `rows` has each node's row.
void add_retained_sizes(RetainedTree& tree, const std::vector<uint32_t>& rows, Histogram& histogram) {
  auto first_children = large_vector(tree.nodes(), kNoNode);
  std::vector<NodeId> siblings = std::move(tree.holders);
  for (NodeId node = 1; node < tree.nodes(); ++node)
    siblings[node] = std::exchange(first_children[tree.dominators[node]], node);

  std::vector<uint32_t> open(histogram.rows.size());
  for (NodeId node = kRootNode; node != kRootNode || first_children[node] != kNoNode;) {
    if (const NodeId child = first_children[node]; child != kNoNode) {
      first_children[node] = siblings[child];
      node = child;
      if (rows[node] != kNoRow && open[rows[node]]++ == 0)
        histogram.rows[rows[node]].retained_bytes += tree.retained_bytes[node];
    } else {
      if (rows[node] != kNoRow) --open[rows[node]];
      node = tree.dominators[node];
    }
  }
  histogram.has_retained = true;
}

}  // namespace

Histogram histogram(const State& state, Population population, Sizes sizes, const Cache& cache) {
  auto tree = sizes == Sizes::kRetained ? std::optional(retained_tree(state, cache)) : std::nullopt;
  auto rows_of_nodes = large_vector(tree ? tree->nodes() : 0, kNoRow);
  std::unordered_map<const hotspot::ClassInfo*, uint32_t> rows;
  std::array<std::pair<const hotspot::ClassInfo*, uint32_t>, 256> recent_rows{};
  Histogram result;
  result.unreadable_bytes = for_each_object(state, population, [&](const hotspot::Object& object) {
    auto& [type, row] = recent_rows[object.type->klass.hash_byte()];
    if (type != object.type) {
      type = object.type;
      row = rows.try_emplace(type, rows.size()).first->second;
      if (row == result.rows.size()) result.rows.push_back({type});
    }
    ++result.rows[row].count;
    result.rows[row].bytes += object.size;
    if (const NodeId node = tree ? tree->index.find(object.address) : kNoNode; node != kNoNode)
      rows_of_nodes[node] = row;
  });
  if (tree) add_retained_sizes(*tree, rows_of_nodes, result);
  for (const Histogram::Row& row : result.rows) {
    result.count += row.count;
    result.bytes += row.bytes;
  }
  if (population == Population::kReachable) {
    uint64_t accounted = result.bytes;
    for (const format::Gap& gap : state.heap_layout().gaps) accounted += gap.range.size();
    result.unreached_bytes = state.used_bytes() - std::min(state.used_bytes(), accounted);
  }
  std::sort(result.rows.begin(), result.rows.end(), [](const Histogram::Row& a, const Histogram::Row& b) {
    return std::tie(b.retained_bytes, b.bytes, a.type->name, a.type->klass) <
           std::tie(a.retained_bytes, a.bytes, b.type->name, b.type->klass);
  });
  return result;
}

}  // namespace heapreel::analysis
