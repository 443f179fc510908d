#pragma once

#include "analysis/diff/state_diff.h"
#include "report/text.h"

namespace heapreel::report {

// `options` are those that made the diff.
void print_diff(const analysis::StateDiff& diff, const analysis::DiffOptions& options, Style style);

// What `export --json` prints.
void print_exported_json(const std::string& path, const std::string& format);

}  // namespace heapreel::report
