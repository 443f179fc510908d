#pragma once

#include "analysis/pollution/pollution.h"
#include "report/text.h"

namespace heapreel::report {

void print_pollution(const analysis::Pollution& pollution, Style style);

}  // namespace heapreel::report
