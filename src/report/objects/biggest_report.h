#pragma once

#include "analysis/graph/biggest.h"
#include "report/text.h"

namespace heapreel::report {

void print_biggest(const analysis::Biggest& biggest, Style style);

}  // namespace heapreel::report
