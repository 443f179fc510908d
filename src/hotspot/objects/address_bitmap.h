#pragma once

#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "format/read/recording.h"

namespace heapreel::hotspot {

// A set of word-aligned heap addresses. It takes 1/64 of the parts of the heap that it has members in.
class AddressBitmap {
 public:
  explicit AddressBitmap(const format::HeapLayout& heap) {
    if (heap.spaces.empty()) return;
    range_ = {heap.spaces.front().range.begin.page_floor(), heap.spaces.back().range.end};
    chunks_.resize(range_.size() / kChunkBytes + 1);
  }

  bool contains(Address address) const {
    if (!can_hold(address)) return false;
    const uint64_t bit = bit_of(address);
    const auto& chunk = chunks_[bit / kChunkBits];
    return chunk && ((*chunk)[bit % kChunkBits / 64] >> bit % 64 & 1) != 0;
  }

  // False if it was a member already, or is unaligned or outside the heap.
  bool insert(Address address) {
    if (!can_hold(address)) return false;
    const uint64_t bit = bit_of(address);
    auto& chunk = chunks_[bit / kChunkBits];
    if (!chunk) chunk = std::make_unique<Chunk>();
    uint64_t& word = (*chunk)[bit % kChunkBits / 64];
    const uint64_t old = word;
    word |= uint64_t{1} << bit % 64;
    return word != old;
  }

  void erase(Address address) {
    if (!contains(address)) return;
    const uint64_t bit = bit_of(address);
    (*chunks_[bit / kChunkBits])[bit % kChunkBits / 64] &= ~(uint64_t{1} << bit % 64);
  }

  // The lowest member in `range`, or null.
  Address first_in(AddressRange range) const {
    if (!range.overlaps(range_)) return {};
    const uint64_t end = bit_of(std::min(range.end, range_.end) + (kWordSize - 1));
    for (uint64_t bit = bit_of(std::max(range.begin, range_.begin) + (kWordSize - 1)); bit < end;) {
      const auto& chunk = chunks_[bit / kChunkBits];
      if (const uint64_t word = chunk ? (*chunk)[bit % kChunkBits / 64] >> bit % 64 : 0) {
        bit += std::countr_zero(word);
        return bit < end ? range_.begin + bit * kWordSize : Address();
      }
      bit = (bit | (chunk ? 63 : kChunkBits - 1)) + 1;
    }
    return {};
  }

  // In ascending order.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (Address next = first_in(range_); next; next = first_in({next + kWordSize, range_.end})) visit(next);
  }

 private:
  static constexpr uint64_t kChunkBytes = 1 << 20;
  static constexpr uint64_t kChunkBits = kChunkBytes / kWordSize;
  using Chunk = std::array<uint64_t, kChunkBits / 64>;

  bool can_hold(Address address) const { return range_.contains(address) && address.value % kWordSize == 0; }
  uint64_t bit_of(Address address) const { return (address - range_.begin) / kWordSize; }

  AddressRange range_;
  std::vector<std::unique_ptr<Chunk>> chunks_;
};

}  // namespace heapreel::hotspot
