#pragma once

#include <array>
#include <optional>

namespace heapreel::preload {

// Where a system call that waits takes the mask to wait under.
std::optional<size_t> mask_argument(long number);

// Whether the kernel may write to the heap in a system call with these arguments.
bool call_writes_to_heap(long number, const std::array<void*, 6>& arguments);

}  // namespace heapreel::preload
