#pragma once

#include "base/function_ref.h"
#include "format/records.h"

namespace heapreel::format {

// A state's used pages: those that a Space touches, less those wholly inside a Gap. Both lists are in address order.
// Visits page-aligned runs, each as long as it can be. Allocates nothing.
void for_each_used_run(std::span<const Space> spaces, std::span<const Gap> gaps, FunctionRef<void(AddressRange)> visit);

}  // namespace heapreel::format
