#pragma once

#include "snapshot/child_setup.h"

namespace heapreel::snapshot {

// In the child, once it has listed the classes: adds the garbage among the job's newborn objects to what is left out.
// It leaves out nothing where the search would cost more than it saves, or cannot be made. It calls `release` once, as
// soon as it needs no more of the VM's memory outside the heap, and passes the memory that it does need.
void leave_out_garbage(const ChildSetup& setup, FunctionRef<void()> show_progress,
                       FunctionRef<void(AddressRange)> release);

}  // namespace heapreel::snapshot
