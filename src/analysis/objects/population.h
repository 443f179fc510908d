#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

enum class Population : uint8_t { kReachable, kAll };

// Visits each object once, in no particular order. Returns how many bytes could not be read as objects, which is 0
// for Population::kReachable.
uint64_t for_each_object(const State& state, Population population, FunctionRef<void(const hotspot::Object&)> visit);

}  // namespace heapreel::analysis
