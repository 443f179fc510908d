#pragma once

#include "analysis/diff/state_diff.h"
#include "report/text.h"

namespace heapreel::report {

// `options` are those that made the diff.
void print_diff(const analysis::StateDiff& diff, const analysis::DiffOptions& options, Style style);

}  // namespace heapreel::report
