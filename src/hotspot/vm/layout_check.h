#pragma once

// Facts that hold in any VM whose layout is what heapreel takes it for, and that its memory alone can show.

#include "hotspot/vm/vm.h"

namespace heapreel::hotspot {

// Classes and their java.lang.Class objects point to each other. No object may move meanwhile.
bool mirrors_are_sound(const Vm& vm);

// Compiled methods have debug information that leads to bytecodes of their own. True if there are none.
bool compiled_code_is_sound(const Vm& vm);

}  // namespace heapreel::hotspot
