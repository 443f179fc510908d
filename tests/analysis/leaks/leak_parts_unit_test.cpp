#include <random>

#include "analysis/graph/object_graph.h"
#include "analysis/leaks/trend.h"
#include "support/catch.h"

namespace heapreel::analysis {
namespace {

using Adjacency = std::vector<std::vector<NodeId>>;
using SizeSeries = std::vector<uint64_t>;

Edges edges_of(const Adjacency& graph) {
  Edges edges{{0}};
  for (const auto& targets : graph) {
    edges.targets.insert(edges.targets.end(), targets.begin(), targets.end());
    edges.starts.push_back(edges.targets.size());
  }
  return edges;
}

std::vector<bool> reached_without(const Adjacency& graph, NodeId removed) {
  std::vector<bool> reached(graph.size());
  for (std::vector<NodeId> waiting = {kRootNode}; !waiting.empty();) {
    const NodeId node = waiting.back();
    waiting.pop_back();
    if (node == removed || reached[node]) continue;
    reached[node] = true;
    waiting.insert(waiting.end(), graph[node].begin(), graph[node].end());
  }
  return reached;
}

TEST_CASE("a node's ancestors in the dominator tree are those that cut it off") {
  std::mt19937 random(8);
  for (int round = 0; round < 1500; ++round) {
    CAPTURE(round);
    const NodeId nodes = 1 + random() % 40;
    Adjacency graph(nodes);
    // Short edges make deep trees, and a few long ones make them hard.
    for (size_t count = nodes + random() % (2 * nodes); count > 0; --count) {
      const NodeId source = random() % nodes;
      graph[source].push_back(random() % 3 == 0 ? random() % nodes : (source + 1 + random() % 2) % nodes);
    }
    const DominatorTree tree = dominators_of(edges_of(graph));
    const auto reachable = reached_without(graph, kNoNode);
    std::vector<bool> listed(nodes);
    bool parents_first = true;
    for (const NodeId node : tree.order) {
      parents_first &= node == kRootNode || listed.at(tree.parents[node]);
      listed[node] = true;
    }
    REQUIRE(parents_first);
    REQUIRE(listed == reachable);
    for (NodeId removed = 0; removed < nodes; ++removed) {
      std::vector<bool> spared = reachable;
      for (NodeId node = 0; node < nodes; ++node) {
        for (NodeId above = node; above != kNoNode; above = tree.parents[above]) {
          if (above == removed) spared[node] = false;
        }
      }
      REQUIRE(spared == reached_without(graph, removed));
    }
  }
}

TEST_CASE("dominators are found in a list of a million that is linked both ways") {
  constexpr NodeId kLast = 1'000'000;
  const bool held_at_both_ends = GENERATE(false, true);
  Edges edges{{0}, {1, held_at_both_ends ? kLast : 1}};
  for (NodeId node = 1; node <= kLast; ++node) {
    edges.starts.push_back(edges.targets.size());
    edges.targets.push_back(std::min(node + 1, kLast));
    edges.targets.push_back(std::max<NodeId>(node - 1, 1));
  }
  edges.starts.push_back(edges.targets.size());
  const DominatorTree tree = dominators_of(std::move(edges));
  size_t wrong = 0;
  for (NodeId node = 1; node <= kLast; ++node)
    wrong += tree.parents[node] != (held_at_both_ends ? kRootNode : node - 1) ? 1 : 0;
  CHECK(wrong == 0);
}

TEST_CASE("an address index behaves as a sorted list") {
  std::mt19937_64 random(3);
  const AddressRange range{Address(0x7'0000'1000), Address(0x7'0100'0000)};
  const format::HeapLayout heap{{{range}}};
  const auto any_address = [&] { return range.begin + (random() % 5 * (3 << 20) + random() % 4000 * kWordSize); };
  hotspot::AddressBitmap members(heap);
  for (int count = 0; count < 3000; ++count) members.insert(any_address());
  std::vector<Address> sorted;
  members.for_each([&](Address member) { sorted.push_back(member); });
  const AddressIndex index(heap, members);
  REQUIRE(index.size() == sorted.size());
  for (NodeId node = 1; node <= index.size(); ++node) REQUIRE(index.address_of(node).value == sorted[node - 1].value);
  for (int count = 0; count < 5000; ++count) {
    const Address address = any_address() + random() % 2 * (random() % (2 << 20));
    const NodeId before = std::upper_bound(sorted.begin(), sorted.end(), address) - sorted.begin();
    REQUIRE(index.at_or_before(address) == before);
    REQUIRE(index.find(address) == (members.contains(address) ? before : kNoNode));
  }
}

TEST_CASE("what keeps growing is told from what has stopped") {
  const auto start_of = [](const SizeSeries& sizes) {
    const auto trend = trend_of(sizes, 10);
    return trend ? static_cast<int>(trend->start) : -1;
  };
  CHECK(start_of({0, 10, 20}) == 0);
  CHECK(start_of({0, 12, 19, 33, 31, 52, 60, 69, 83, 88, 101, 110}) == 0);
  CHECK(start_of({5, 5, 5, 5, 5, 5, 5, 5, 5, 20, 35, 50}) == 8);
  CHECK(start_of({0, 0, 30, 30, 30, 60, 60, 60, 90, 90, 90, 120}) == 1);
  CHECK(start_of({0, 500, 500, 500, 500, 500, 510, 520, 530, 540, 550, 560}) == 5);

  CHECK(start_of({0, 50, 50}) == -1);
  CHECK(start_of({0, 1, 2, 3, 4, 5}) == -1);
  CHECK(start_of({0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 90, 90}) == -1);
  CHECK(start_of({0, 400, 640, 784, 870, 922, 953, 972, 983, 990, 994, 996}) == -1);
  CHECK(start_of({0, 30, 60, 90, 10, 40, 70, 100, 15, 45, 75, 105}) == -1);
  CHECK(start_of({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 900}) == -1);

  const SizeSeries loaded_then_leaking = {0, 900, 910, 920, 930, 940};
  CHECK(trend_of(loaded_then_leaking, 10).value_or(Trend()).base == 1);
}

TEST_CASE("a full cache whose size wavers is rarely taken for a leak") {
  std::mt19937 random(5);
  int accused = 0;
  for (int round = 0; round < 2000; ++round) {
    const uint64_t steps_to_fill = 1 + random() % 8;
    SizeSeries sizes;
    for (uint64_t step = 0; step < 12; ++step) {
      sizes.push_back((98'000 + random() % 4000) * std::min(step, steps_to_fill) / steps_to_fill);
    }
    accused += trend_of(sizes, 1000) ? 1 : 0;
  }
  CHECK(accused < 10);  // One in two hundred.
}

}  // namespace
}  // namespace heapreel::analysis
