#pragma once

#include "analysis/objects/value_view.h"
#include "report/text.h"

namespace heapreel::report {

void print_value(const analysis::ValueView& view, Style style);

}  // namespace heapreel::report
