#pragma once

#include <cstddef>
#include <cstdint>

namespace heapreel::report {

// Tells stderr how much of the heap a listing had to leave out, if any.
void warn_of_unreadable(uint64_t bytes);
// The last line of a text that shows only `limit` of `count` items.
void print_remainder(size_t count, size_t limit);

}  // namespace heapreel::report
