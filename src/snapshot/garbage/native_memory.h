#pragma once

// Where outside the heap a process can keep a reference. Safe in the child.

#include <optional>
#include <span>

#include "base/address.h"

namespace heapreel::snapshot {

struct NativeRange {
  AddressRange range;
  bool is_code = false;
};

// The private pages that this process has written, outside `heap` and `room`. The result lies in `room`.
// Nothing if they cannot be told, or if they are more than `room` has entries.
std::optional<std::span<NativeRange>> find_written_memory(AddressRange heap, std::span<NativeRange> room);

}  // namespace heapreel::snapshot
