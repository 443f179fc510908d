#pragma once

#include "analysis/writes/logged_write.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::analysis {

// Whether a store to a container's own structure was made to add to it, going by the methods that were running and by
// what it replaced. `place` is where the slot was at the time, and `size` is the slot's.
bool store_adds(const LoggedWrite& write, const hotspot::Slot& slot, Address place, size_t size);

}  // namespace heapreel::analysis
