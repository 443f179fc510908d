#pragma once

#include "analysis/graph/edges.h"
#include "hotspot/objects/address_bitmap.h"

namespace heapreel::analysis {

inline constexpr const char* kGraphTooLarge = "cannot find retained sizes among over 4 billion objects or references";

// Numbers a set of addresses in order, from 1. Takes 1/32 of the parts of the heap that it has members in.
class AddressIndex {
 public:
  AddressIndex(const format::HeapLayout& heap, const hotspot::AddressBitmap& members);

  uint32_t size() const { return size_; }
  // kNoNode unless it is a member.
  NodeId find(Address address) const {
    if (!range_.contains(address) || address.value % kWordSize != 0) return kNoNode;
    const uint64_t offset = address - range_.begin;
    const Chunk& chunk = chunks_[offset / kChunkBytes];
    if (chunk.first_block == kNoNode) return kNoNode;
    const Block& block = blocks_[chunk.first_block + offset % kChunkBytes / kBlockBytes];
    const uint64_t up_to = block.bits << (63 - offset % kBlockBytes / kWordSize);
    return up_to >> 63 != 0 ? block.before + count_bits(up_to) : kNoNode;
  }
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

  // std::popcount is a call into libgcc unless the build may assume the instruction.
  static uint32_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
  }

  AddressRange range_;
  std::vector<Chunk> chunks_;
  std::vector<Block> blocks_;
  uint32_t size_ = 0;
};

}  // namespace heapreel::analysis
