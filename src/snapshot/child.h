#pragma once

// What the forked child does, under the rules of src/preload/README.md.

#include "snapshot/child_setup.h"

namespace heapreel::snapshot {

size_t child_workspace_size();

// Call with all signals blocked. Exits with 0, or with the errno of what failed.
[[noreturn]] void run_child(const ChildSetup& setup);

}  // namespace heapreel::snapshot
