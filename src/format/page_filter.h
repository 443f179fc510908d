#pragma once

// Objects mostly refer to their neighbours, so the same few objects differ each time that they are allocated. Turning
// near references into distances makes them repeat, and compress both better and faster. Safe in the child.

#include <cstdint>

#include "base/address.h"

namespace heapreel::format {

inline constexpr uint32_t kMaxReferenceShift = 31;

// What the low 32 bits of a reference to the page would be, or as near as the filter allows.
uint32_t filter_origin(Address page, Address reference_base, uint32_t shift);

// Whole words, as offsets into a page.
struct PagePart {
  size_t begin = 0;
  size_t end = kPageSize;
};

// Copies part of a page through the filter, which is its own inverse. `in` and `out` point to the part itself, and may
// be the same.
void filter_part(const void* in, void* out, PagePart part, uint32_t origin, uint32_t shift);

}  // namespace heapreel::format
