#pragma once

#include <cstdint>

namespace heapreel::analysis {

// Where an object holds a reference: a field's offset in units of four bytes, or one of these.
using SlotCode = uint16_t;
inline constexpr SlotCode kElementSlot = 0;      // Any element of an array, or word of a stack chunk.
inline constexpr SlotCode kHiddenSlot = 0xfff0;  // Plus a HiddenEdge.

}  // namespace heapreel::analysis
