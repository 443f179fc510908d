#pragma once

#include "snapshot/child.h"

namespace heapreel::snapshot {

// In the child, once it has listed the classes: adds the garbage among the job's newborn objects to what is left out.
// It leaves out nothing where the search would cost more than it saves, or cannot be made. Calls `show_progress` now
// and then.
void leave_out_garbage(const ChildSetup& setup, FunctionRef<void()> show_progress);

}  // namespace heapreel::snapshot
