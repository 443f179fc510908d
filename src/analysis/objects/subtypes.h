#pragma once

#include <unordered_set>

#include "analysis/objects/names.h"

namespace heapreel::analysis {

bool is_interface(const hotspot::ClassInfo& type);

// The Klass addresses of `types` and of all that extend or implement one. Throws Error for an interface if the state
// does not say what implements it.
std::unordered_set<Address> subtypes_of(const State& state, const Classes& types);

}  // namespace heapreel::analysis
