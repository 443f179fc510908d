#include "analysis/graph/address_index.h"

#include <algorithm>
#include <utility>

#include "analysis/state/large_vector.h"

namespace heapreel::analysis {

[[gnu::flatten]] AddressIndex::AddressIndex(const format::HeapLayout& heap, const hotspot::AddressBitmap& members) {
  if (heap.spaces.empty()) return;
  range_ = {heap.spaces.front().range.begin.page_floor(), heap.spaces.back().range.end};
  chunks_.resize(range_.size() / kChunkBytes + 1);
  size_t blocks = 0;
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    const Address begin = range_.begin + chunk * kChunkBytes;
    if (members.first_in({begin, begin + kChunkBytes}))
      chunks_[chunk].first_block = std::exchange(blocks, blocks + kBlocksPerChunk);
  }
  blocks_ = large_vector<Block>(blocks);
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    if (chunks_[chunk].first_block == kNoNode) continue;
    for (uint64_t block = 0; block < kBlocksPerChunk; ++block) {
      const Address begin = range_.begin + (chunk * kChunkBytes + block * kBlockBytes);
      uint64_t bits = 0;
      for (uint64_t word = 0; word < 64; ++word) bits |= uint64_t{members.contains(begin + word * kWordSize)} << word;
      blocks_[chunks_[chunk].first_block + block].bits = bits;
    }
  }
  for (Chunk& chunk : chunks_) {
    chunk.before = size_;
    if (chunk.first_block == kNoNode) continue;
    for (Block& block : std::span(blocks_).subspan(chunk.first_block, kBlocksPerChunk)) {
      if (size_ > kNoNode - 2 * 64) throw Error(kGraphTooLarge);
      block.before = size_;
      size_ += count_bits(block.bits);
    }
  }
}

NodeId AddressIndex::at_or_before(Address address) const {
  if (!range_.contains(address)) return address < range_.begin ? 0 : size_;
  const uint64_t offset = address - range_.begin;
  const Chunk& chunk = chunks_[offset / kChunkBytes];
  if (chunk.first_block == kNoNode) return chunk.before;
  const Block& block = blocks_[chunk.first_block + offset % kChunkBytes / kBlockBytes];
  return block.before + count_bits(block.bits << (63 - offset % kBlockBytes / kWordSize));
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

}  // namespace heapreel::analysis
