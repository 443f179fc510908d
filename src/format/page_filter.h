#pragma once

// Objects mostly refer to their neighbours, so the same few objects differ each time that they are allocated. Turning
// near references into distances makes them repeat, and compress both better and faster. Safe in the child.

#include <cstdint>

#include "base/address.h"

namespace heapreel::format {

inline constexpr uint32_t kMaxReferenceShift = 31;

// What the low 32 bits of a reference to the page would be, or as near as the filter allows.
uint32_t filter_origin(Address page, Address reference_base, uint32_t shift);

// Copies one page through the filter, which is its own inverse. `in` may be `out`.
void filter_page(const void* in, void* out, uint32_t origin, uint32_t shift);

}  // namespace heapreel::format
