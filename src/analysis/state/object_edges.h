#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// An object's references, and what the VM keeps alive on its behalf: its class's mirror, and for a mirror the class's
// constants and superclass. Those have no slot address, and Slot::index is one of these:
enum HiddenEdge : uint32_t { kClassEdge, kConstantsEdge, kSuperclassEdge };
void for_each_edge(const State& state, const hotspot::Object& object,
                   FunctionRef<void(const hotspot::Reference&)> visit);

}  // namespace heapreel::analysis
