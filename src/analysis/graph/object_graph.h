#pragma once

#include "analysis/graph/dominators.h"
#include "analysis/state/reachability.h"

namespace heapreel::analysis {

// Numbers a set of addresses in order, from 1. Takes 1/32 of the parts of the heap that it has members in.
class AddressIndex {
 public:
  AddressIndex(const format::HeapLayout& heap, const hotspot::AddressBitmap& members);

  uint32_t size() const { return size_; }
  // kNoNode unless it is a member.
  NodeId find(Address address) const;
  // The last member that is not above `address`, or 0.
  NodeId at_or_before(Address address) const;
  Address address_of(NodeId node) const;
  // In order.
  void for_each(FunctionRef<void(Address)> visit) const;

 private:
  static constexpr uint64_t kBlockBytes = 64 * kWordSize;
  static constexpr uint64_t kChunkBytes = 1 << 20;
  static constexpr uint64_t kBlocksPerChunk = kChunkBytes / kBlockBytes;

  struct Block {
    uint64_t bits = 0;
    uint32_t before = 0;  // How many members lie below it.
  };
  struct Chunk {
    uint32_t first_block = kNoNode;
    uint32_t before = 0;
  };

  AddressRange range_;
  std::vector<Chunk> chunks_;
  std::vector<Block> blocks_;
  uint32_t size_ = 0;
};

// Where an object holds a reference: a field's offset in units of four bytes, or one of these.
using SlotCode = uint16_t;
inline constexpr SlotCode kElementSlot = 0;      // Any element of an array, or word of a stack chunk.
inline constexpr SlotCode kHiddenSlot = 0xfff0;  // Plus a HiddenEdge.

// The strongly reachable objects of a state and their references, under kRootNode, which holds the roots.
// Takes 12 bytes an object and 6 a reference.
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
  void add_edge(Address target, SlotCode slot);
};

// For each node, the bytes that would be freed without it.
std::vector<uint64_t> retained_sizes(const ObjectGraph& graph, const DominatorTree& tree);

}  // namespace heapreel::analysis
