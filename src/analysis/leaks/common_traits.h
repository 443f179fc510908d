#pragma once

#include "analysis/leaks/leak_suspect.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// The values that most of `piled` share and `others` do not. All are instances of one class, or an even sample of them.
std::vector<CommonTrait> common_traits(const State& state, std::span<const Address> piled,
                                       std::span<const Address> others);

}  // namespace heapreel::analysis
