#include "analysis/graph/tree_supply.h"

#include "analysis/graph/nearest_holders.h"
#include "analysis/graph/tree_encoding.h"
#include "analysis/state/large_vector.h"
#include "analysis/state/relay.h"
#include "analysis/state/state_digest.h"

namespace heapreel::analysis {
namespace {

// A smaller heap's tree is made in a moment.
constexpr uint64_t kSmallestCachedHeap = 16 << 20;

std::optional<RetainedTree> load_tree(const State& state, const Cache& cache, const std::string& name) {
  const auto bytes = cache.load(name);
  return bytes ? decode_tree(*bytes, state.heap_layout()) : std::nullopt;
}

RetainedTree make_tree(const State& state) {
  const SparePages spare_pages;
  ObjectGraph graph(state);
  release_large(graph.type_numbers);
  const HolderStarts starts = holder_starts(graph);
  std::vector<NodeId> dominators;
  std::vector<uint64_t> sizes;
  std::vector<NodeId> holders;
  // Only the first job reports progress, and neither reads the state.
  Relay().run(2, Relay::usable_cores(), [&](size_t job, size_t) {
    if (job == 1) {
      holders = nearest_holders(graph, starts);
      return;
    }
    DominatorTree tree =
        dominators_of({large_copy(graph.edges.starts), large_copy(graph.edges.targets)}, state.progress());
    sizes = retained_sizes(graph, tree);
    dominators = std::move(tree.parents);
  });
  return {std::move(graph.index), std::move(dominators), std::move(sizes), std::move(holders)};
}

}  // namespace

RetainedTree retained_tree(const State& state, const Cache& cache) {
  const auto name = cache.is_on() && state.used_bytes() >= kSmallestCachedHeap ? digest_of(state) : std::nullopt;
  if (!name) return make_tree(state);
  if (auto kept = load_tree(state, cache, *name)) return std::move(*kept);
  RetainedTree tree = make_tree(state);
  cache.store(*name, encode_tree(tree));
  return tree;
}

}  // namespace heapreel::analysis
