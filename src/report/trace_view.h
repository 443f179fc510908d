#pragma once

// What a recording traced, for `info` and the report.

#include "analysis/traces/trace_summary.h"
#include "report/json.h"

namespace heapreel::report {

Json trace_json(const analysis::TraceSummary& trace);
void print_trace_summary(const analysis::TraceSummary& trace);
std::string trace_in_line(const analysis::TraceSummary& trace);

}  // namespace heapreel::report
