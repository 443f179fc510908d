#pragma once

#include "analysis/diff/field_change.h"

namespace heapreel::analysis {

// Fills in FieldChange::rerun for the changes that have no writer. `identity` goes from `before` to `after`.
void advise_reruns(const State& before, const State& after, const Identity& identity,
                   std::span<FieldChange* const> changes);

}  // namespace heapreel::analysis
