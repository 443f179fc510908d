#pragma once

#include "analysis/overview/recording_summary.h"
#include "report/text.h"

namespace heapreel::report {

void print_info(const analysis::RecordingSummary& summary, Style style);
// The gist of that, as names and values that are not yet printable.
std::vector<std::pair<std::string, std::string>> main_facts(const analysis::RecordingSummary& summary);

}  // namespace heapreel::report
