#pragma once

#include "analysis/graph/retention.h"
#include "report/text.h"

namespace heapreel::report {

void print_retention(const analysis::Retention& retention, Style style);

}  // namespace heapreel::report
