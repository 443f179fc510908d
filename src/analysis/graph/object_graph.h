#pragma once

#include "analysis/graph/address_index.h"
#include "analysis/graph/dominators.h"
#include "analysis/graph/slot_code.h"
#include "analysis/state/reachability.h"

namespace heapreel::analysis {

// The strongly reachable objects of a state and their references, under kRootNode, which holds the roots.
// Takes 12 bytes an object and 6 a reference, and 8 more for each while it is made.
struct ObjectGraph {
  // Borrows the state. Throws Error if it has over 4 billion objects or references.
  explicit ObjectGraph(const State& source);

  size_t nodes() const { return words.size(); }
  uint64_t size_of(NodeId node) const { return words[node] * kWordSize; }
  const hotspot::ClassInfo& type_of(NodeId node) const { return *types[type_numbers[node]]; }
  hotspot::Object object(NodeId node) const;

  const State& state;
  std::vector<Root> roots;
  AddressIndex index;
  std::vector<const hotspot::ClassInfo*> types;
  std::vector<uint32_t> type_numbers;  // Into `types`. The root's means nothing.
  std::vector<uint32_t> words;
  Edges edges;
  std::vector<SlotCode> slots;  // One for each of edges.targets.

 private:
  struct Traced;
  ObjectGraph(const State& source, Traced traced);
  void drop_dangling_edges();
};

// For each node, the bytes that would be freed without it.
std::vector<uint64_t> retained_sizes(const ObjectGraph& graph, const DominatorTree& tree);

}  // namespace heapreel::analysis
