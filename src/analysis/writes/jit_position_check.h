#pragma once

#include "analysis/writes/logged_write.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::analysis {

// C2 forgets where some stores came from, and its debug information then gives the place of a later instruction.
// Before JDK 21 it can also mix up places within one compilation (JDK-8201516). Code that either compiler made before
// the recorder started is described only at safepoints.
// True if the bytecode at the write's innermost frame cannot have made it. `slot` is what it hit, if that is known.
bool has_false_position(const LoggedWrite& write, const hotspot::Slot* slot);
// Whether the write is in compiled code and at no call, so that its position needs that check.
bool may_have_false_position(const LoggedWrite& write);

}  // namespace heapreel::analysis
