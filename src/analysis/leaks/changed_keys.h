#pragma once

#include "analysis/leaks/leak_suspect.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// Whether `container` is a hash map or set whose keys have changed since they were put, so that no lookup finds them.
std::optional<ChangedKeys> find_changed_keys(const State& state, Address container);

}  // namespace heapreel::analysis
