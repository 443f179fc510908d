#include "analysis/graph/object_graph.h"

#include <algorithm>

#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

constexpr const char* kGraphTooLarge = "cannot find retained sizes among over 4 billion objects or references";

SlotCode code_of(const hotspot::Slot& slot) {
  if (!slot.address) return kHiddenSlot + slot.index;
  return slot.field == nullptr ? kElementSlot : std::min<uint32_t>(slot.field->offset / 4, kHiddenSlot - 1);
}

}  // namespace

AddressIndex::AddressIndex(const format::HeapLayout& heap, const hotspot::AddressBitmap& members) {
  if (heap.spaces.empty()) return;
  range_ = {heap.spaces.front().range.begin.page_floor(), heap.spaces.back().range.end};
  chunks_.resize(range_.size() / kChunkBytes + 1);
  members.for_each([&](Address member) {
    const uint64_t offset = member - range_.begin;
    Chunk& chunk = chunks_[offset / kChunkBytes];
    if (chunk.first_block == kNoNode) {
      chunk.first_block = blocks_.size();
      blocks_.resize(blocks_.size() + kBlocksPerChunk);
    }
    blocks_[chunk.first_block + offset % kChunkBytes / kBlockBytes].bits |= uint64_t{1}
                                                                            << offset % kBlockBytes / kWordSize;
  });
  for (Chunk& chunk : chunks_) {
    chunk.before = size_;
    if (chunk.first_block == kNoNode) continue;
    for (Block& block : std::span(blocks_).subspan(chunk.first_block, kBlocksPerChunk)) {
      if (size_ > kNoNode - 2 * 64) throw Error(kGraphTooLarge);
      block.before = size_;
      size_ += std::popcount(block.bits);
    }
  }
}

NodeId AddressIndex::find(Address address) const {
  if (!range_.contains(address) || address.value % kWordSize != 0) return kNoNode;
  const uint64_t offset = address - range_.begin;
  const Chunk& chunk = chunks_[offset / kChunkBytes];
  if (chunk.first_block == kNoNode) return kNoNode;
  const Block& block = blocks_[chunk.first_block + offset % kChunkBytes / kBlockBytes];
  const uint64_t up_to = block.bits << (63 - offset % kBlockBytes / kWordSize);
  return up_to >> 63 != 0 ? block.before + std::popcount(up_to) : kNoNode;
}

NodeId AddressIndex::at_or_before(Address address) const {
  if (!range_.contains(address)) return address < range_.begin ? 0 : size_;
  const uint64_t offset = address - range_.begin;
  const Chunk& chunk = chunks_[offset / kChunkBytes];
  if (chunk.first_block == kNoNode) return chunk.before;
  const Block& block = blocks_[chunk.first_block + offset % kChunkBytes / kBlockBytes];
  return block.before + std::popcount(block.bits << (63 - offset % kBlockBytes / kWordSize));
}

Address AddressIndex::address_of(NodeId node) const {
  const auto is_below = [&](const auto& each) { return each.before < node; };
  const auto chunk = std::partition_point(chunks_.begin(), chunks_.end(), is_below) - 1;
  const auto first = blocks_.begin() + chunk->first_block;
  const auto block = std::partition_point(first, first + kBlocksPerChunk, is_below) - 1;
  uint64_t bits = block->bits;
  for (NodeId passed = block->before + 1; passed < node; ++passed) bits &= bits - 1;
  return range_.begin +
         ((chunk - chunks_.begin()) * kChunkBytes + (block - first) * kBlockBytes + std::countr_zero(bits) * kWordSize);
}

void AddressIndex::for_each(FunctionRef<void(Address)> visit) const {
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    if (chunks_[chunk].first_block == kNoNode) continue;
    for (uint64_t block = 0; block < kBlocksPerChunk; ++block) {
      for (uint64_t bits = blocks_[chunks_[chunk].first_block + block].bits; bits != 0; bits &= bits - 1) {
        visit(range_.begin + (chunk * kChunkBytes + block * kBlockBytes + std::countr_zero(bits) * kWordSize));
      }
    }
  }
}

ObjectGraph::ObjectGraph(const State& source)
    : state(source),
      roots(roots_of(source)),
      index(source.heap_layout(), trace(source, objects_of(roots), hotspot::Strength::kStrong)) {
  const size_t count = size_t{index.size()} + 1;
  type_numbers.reserve(count);
  words.reserve(count);
  edges.starts.reserve(count + 1);
  // Room that is never touched costs no memory, whereas growing would hold two copies.
  edges.targets.reserve(2 * count);
  slots.reserve(2 * count);

  type_numbers.push_back(0);
  words.push_back(0);
  edges.starts.push_back(0);
  hotspot::AddressBitmap permanent(state.heap_layout());
  for (const Root& root : roots) {
    add_edge(root.object, kElementSlot);
    if (root.type != nullptr) permanent.insert(root.object);
  }

  std::unordered_map<const hotspot::ClassInfo*, uint32_t> numbers;
  ProgressMeter meter(state.progress(), "reading references", count, 1 << 16);
  index.for_each([&](Address address) {
    const hotspot::Object object = state.objects().object_at(address).value();
    const auto [number, is_new] = numbers.try_emplace(object.type, types.size());
    if (is_new) types.push_back(object.type);
    type_numbers.push_back(number->second);
    words.push_back(std::min<uint64_t>(object.size / kWordSize, UINT32_MAX));
    edges.starts.push_back(edges.targets.size());
    for_each_edge(state, object, [&](const hotspot::Reference& edge) {
      // Nearly every object has an edge to a permanent class, which changes no answer.
      if (edge.strength != hotspot::Strength::kStrong || (!edge.slot.address && permanent.contains(edge.target)))
        return;
      add_edge(edge.target, code_of(edge.slot));
    });
    meter.advance(1);
  });
  edges.starts.push_back(edges.targets.size());
}

void ObjectGraph::add_edge(Address target, SlotCode slot) {
  const NodeId node = index.find(target);
  if (node == kNoNode) return;
  if (slots.size() == UINT32_MAX) throw Error(kGraphTooLarge);
  edges.targets.push_back(node);
  slots.push_back(slot);
}

hotspot::Object ObjectGraph::object(NodeId node) const {
  return state.objects().object_at(index.address_of(node)).value();
}

std::vector<uint64_t> retained_sizes(const ObjectGraph& graph, const DominatorTree& tree) {
  std::vector<uint64_t> sizes(graph.nodes());
  for (size_t position = tree.order.size(); position-- > 1;) {
    const NodeId node = tree.order[position];
    sizes[node] += graph.size_of(node);
    sizes[tree.parents[node]] += sizes[node];
  }
  return sizes;
}

}  // namespace heapreel::analysis
