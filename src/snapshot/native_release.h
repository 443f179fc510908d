#pragma once

#include "snapshot/child_setup.h"

namespace heapreel::snapshot {

// In the child, once all that is left is to save pages: lets go of the memory outside the heap that this does not need.
// While the child holds a page, the program's first write to it costs a copy and an interrupt to every core.
// Afterwards, of all that `setup` leads to, only the heap's range, the bitmaps and the shared state may be used.
void release_native_memory(const ChildSetup& setup, AddressRange also_needed);

}  // namespace heapreel::snapshot
