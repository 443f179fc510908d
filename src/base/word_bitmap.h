#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "base/address.h"

namespace heapreel {

// One bit for each word of a page.
using PageMask = std::array<uint64_t, kPageSize / kWordSize / 64>;

// Visits each longest run of set bits, as the offsets of its first byte and of the byte after its last.
void for_each_masked_run(const PageMask& mask, const auto& visit) {
  size_t begin = 0;
  uint64_t is_inside = 0;
  for (size_t index = 0; index < mask.size(); ++index) {
    for (uint64_t edges = mask[index] ^ (mask[index] << 1 | is_inside); edges != 0; edges &= edges - 1) {
      const size_t offset = (index * 64 + std::countr_zero(edges)) * kWordSize;
      if (is_inside != 0) visit(begin, offset);
      begin = offset;
      is_inside ^= 1;
    }
  }
  if (is_inside != 0) visit(begin, kPageSize);
}

inline PageMask complement(PageMask mask) {
  for (uint64_t& bits : mask) bits = ~bits;
  return mask;
}
inline bool is_empty(const PageMask& mask) {
  return std::ranges::all_of(mask, [](uint64_t bits) { return bits == 0; });
}
inline bool is_full(const PageMask& mask) {
  return std::ranges::all_of(mask, [](uint64_t bits) { return bits == UINT64_MAX; });
}

// One bit for each word of whole pages, in memory that the caller provides. It checks no bounds. Safe in the child.
class WordBitmap {
 public:
  static size_t storage_size(AddressRange pages) { return pages.size() / kPageSize * sizeof(PageMask); }

  WordBitmap(Address first_page, void* storage) : origin_(first_page), bits_(static_cast<uint64_t*>(storage)) {}

  bool test(Address word) const { return (bits_[number(word) / 64] >> number(word) % 64 & 1) != 0; }
  void set(Address word) { bits_[number(word) / 64] |= uint64_t{1} << number(word) % 64; }
  void clear(Address word) { bits_[number(word) / 64] &= ~(uint64_t{1} << number(word) % 64); }
  void set(AddressRange range) {
    for_each_part(range, [](uint64_t& bits, uint64_t part) { bits |= part; });
  }
  void clear(AddressRange range) {
    for_each_part(range, [](uint64_t& bits, uint64_t part) { bits &= ~part; });
  }

  // The first word of `range` whose bit is `wanted`, or else the range's end.
  Address find(bool wanted, AddressRange range) const {
    for (uint64_t next = number(range.begin); next < number(range.end); next = (next | 63) + 1) {
      const uint64_t bits = (wanted ? bits_[next / 64] : ~bits_[next / 64]) >> next % 64;
      if (bits != 0) return std::min(range.end, origin_ + (next + std::countr_zero(bits)) * kWordSize);
    }
    return range.end;
  }
  // The last set word up to and including `word`. There must be one.
  Address find_last_set(Address word) const {
    for (uint64_t last = number(word);; last = (last & ~uint64_t{63}) - 1) {
      const uint64_t bits = bits_[last / 64] << (63 - last % 64);
      if (bits != 0) return origin_ + (last - std::countl_zero(bits)) * kWordSize;
    }
  }

  PageMask mask_of(Address page) const {
    PageMask mask;
    std::memcpy(mask.data(), &bits_[number(page) / 64], sizeof mask);
    return mask;
  }

 private:
  uint64_t number(Address word) const { return (word - origin_) / kWordSize; }

  void for_each_part(AddressRange range, const auto& change) {
    if (range.empty()) return;
    const uint64_t first = number(range.begin);
    const uint64_t last = number(range.end) - 1;
    uint64_t part = UINT64_MAX << first % 64;
    for (uint64_t index = first / 64; index < last / 64; ++index, part = UINT64_MAX) change(bits_[index], part);
    change(bits_[last / 64], part & UINT64_MAX >> (63 - last % 64));
  }

  Address origin_;
  uint64_t* bits_;
};

}  // namespace heapreel
