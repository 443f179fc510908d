#pragma once

#include "format/records.h"
#include "memory/memory.h"

namespace heapreel::hotspot {

// Where the VM's structure for a space or region keeps its bounds.
struct SpaceFields {
  uint64_t bottom = 0;
  uint64_t top = 0;

  // Empty unless it lies within `reserved`.
  AddressRange used_range(const memory::Memory& memory, Address space, AddressRange reserved) const {
    const AddressRange range{memory.pointer(space + bottom), memory.pointer(space + top)};
    return reserved.begin <= range.begin && range.end <= reserved.end ? range : AddressRange{};
  }
};

// Orders spaces and gaps.
inline constexpr auto kByAddress = [](const auto& left, const auto& right) {
  return left.range.begin < right.range.begin;
};

}  // namespace heapreel::hotspot
