#pragma once

#include "format/write/epoch_writer.h"
#include "snapshot/child_setup.h"

namespace heapreel::snapshot {

// At the end of the child's workspace.
size_t stack_records_workspace_size();

// In the child, while it still has the VM's native memory: writes Stream::kRoots and Stream::kFrozenSites.
void save_stacks(const ChildSetup& setup, FunctionRef<void()> show_progress, format::EpochWriter& writer);

}  // namespace heapreel::snapshot
