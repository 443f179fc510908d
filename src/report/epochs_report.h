#pragma once

#include "analysis/overview/epoch_list.h"
#include "report/text.h"

namespace heapreel::report {

void print_epochs(const std::vector<analysis::ListedEpoch>& epochs, Style style);

}  // namespace heapreel::report
