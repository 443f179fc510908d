#include "analysis/graph/histogram.h"

#include <algorithm>
#include <utility>

#include "analysis/graph/object_graph.h"

namespace heapreel::analysis {
namespace {

void add_retained_sizes(const State& state, Histogram& histogram) {
  ObjectGraph graph(state);
  graph.slots = std::vector<SlotCode>();
  DominatorTree tree = dominators_of(std::move(graph.edges), state.progress());
  std::vector<NodeId> first_children(graph.nodes(), kNoNode);
  std::vector<NodeId> siblings = std::move(tree.order);
  siblings.resize(graph.nodes());
  for (NodeId node = 1; node < graph.nodes(); ++node) {
    if (tree.parents[node] != kNoNode) siblings[node] = std::exchange(first_children[tree.parents[node]], node);
  }

  // A class is given the bytes that the walk passes while it is inside any of its instances.
  struct Account {
    uint32_t open = 0;
    uint64_t bytes = 0;
  };
  std::vector<Account> accounts(graph.types.size());
  uint64_t passed = 0;
  for (NodeId node = kRootNode; node != kRootNode || first_children[node] != kNoNode;) {
    if (const NodeId child = first_children[node]; child != kNoNode) {
      first_children[node] = siblings[child];
      node = child;
      if (Account& account = accounts[graph.type_numbers[node]]; account.open++ == 0) account.bytes -= passed;
      passed += graph.size_of(node);
    } else {
      if (Account& account = accounts[graph.type_numbers[node]]; --account.open == 0) account.bytes += passed;
      node = tree.parents[node];
    }
  }

  std::unordered_map<const hotspot::ClassInfo*, uint64_t> retained;
  for (size_t number = 0; number < accounts.size(); ++number) retained[graph.types[number]] = accounts[number].bytes;
  for (Histogram::Row& row : histogram.rows) row.retained_bytes = retained[row.type];
  std::stable_sort(histogram.rows.begin(), histogram.rows.end(),
                   [](const auto& a, const auto& b) { return a.retained_bytes > b.retained_bytes; });
  histogram.has_retained = true;
}

}  // namespace

Histogram histogram(const State& state, Population population, Sizes sizes) {
  std::unordered_map<const hotspot::ClassInfo*, Histogram::Row> rows;
  std::array<Histogram::Row*, 256> recent_rows{};
  Histogram result;
  result.unreadable_bytes = for_each_object(state, population, [&](const hotspot::Object& object) {
    Histogram::Row*& row = recent_rows[object.type->klass.hash_byte()];
    if (row == nullptr || row->type != object.type)
      row = &rows.try_emplace(object.type, Histogram::Row{object.type}).first->second;
    ++row->count;
    row->bytes += object.size;
  });
  for (const auto& [type, row] : rows) {
    result.rows.push_back(row);
    result.count += row.count;
    result.bytes += row.bytes;
  }
  if (population == Population::kReachable) {
    uint64_t accounted = result.bytes;
    for (const format::Gap& gap : state.heap_layout().gaps) accounted += gap.range.size();
    result.unreached_bytes = state.used_bytes() - std::min(state.used_bytes(), accounted);
  }
  std::sort(result.rows.begin(), result.rows.end(), [](const Histogram::Row& a, const Histogram::Row& b) {
    return std::tie(b.bytes, a.type->name, a.type->klass) < std::tie(a.bytes, b.type->name, b.type->klass);
  });
  if (sizes == Sizes::kRetained) add_retained_sizes(state, result);
  return result;
}

}  // namespace heapreel::analysis
