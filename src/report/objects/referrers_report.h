#pragma once

#include "analysis/graph/referrers.h"
#include "report/text.h"

namespace heapreel::report {

// Text stops after `limit` lines; JSON has everything.
void print_referrers(const analysis::Referrers& referrers, Style style, size_t limit);

}  // namespace heapreel::report
