#pragma once

#include <span>
#include <vector>

#include "base/address.h"

namespace heapreel {

inline uint64_t total_size(std::span<const AddressRange> ranges) {
  uint64_t size = 0;
  for (const AddressRange range : ranges) size += range.size();
  return size;
}

// Both lists are in order, and neither overlaps itself.
inline std::vector<AddressRange> without(std::span<const AddressRange> ranges, std::span<const AddressRange> holes) {
  std::vector<AddressRange> rest;
  auto first = holes.begin();
  for (AddressRange range : ranges) {
    while (first != holes.end() && first->end <= range.begin) ++first;
    for (auto hole = first; hole != holes.end() && hole->begin < range.end; ++hole) {
      if (range.begin < hole->begin) rest.push_back({range.begin, hole->begin});
      range.begin = hole->end;
    }
    if (!range.empty()) rest.push_back(range);
  }
  return rest;
}

}  // namespace heapreel
