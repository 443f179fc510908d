#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heapreel::report {

// Tells stderr how much of the heap a listing had to leave out, if any.
void warn_of_unreadable(uint64_t bytes);
// The same for garbage that the state lacks. `consequence` may add to the line.
void warn_of_left_out(uint64_t bytes, std::string_view consequence = "");
// The last line of a text that shows only `limit` of `count` items.
void print_remainder(size_t count, size_t limit);

}  // namespace heapreel::report
