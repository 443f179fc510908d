#pragma once

#include "analysis/diff/field_change.h"

namespace heapreel::analysis {

// Fills in each change's epoch and attribution, by following its slot back from `after` to the epoch in which it took
// its value. Does nothing unless `before` is an earlier state of the same recording.
void trace_change_origins(const State& before, const State& after, std::span<FieldChange* const> changes);

}  // namespace heapreel::analysis
