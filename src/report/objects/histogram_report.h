#pragma once

#include "analysis/graph/histogram.h"
#include "report/text.h"

namespace heapreel::report {

// Text stops after `limit` lines; JSON has everything.
void print_histogram(const analysis::Histogram& histogram, Style style, size_t limit);

}  // namespace heapreel::report
