#pragma once

#include <array>

namespace heapreel::preload {

// Whether the kernel may write to the heap in a system call with these arguments.
bool call_writes_to_heap(long number, const std::array<void*, 6>& arguments);

}  // namespace heapreel::preload
