#pragma once

#include "analysis/objects/threads.h"
#include "report/text.h"

namespace heapreel::report {

void print_threads(const std::vector<analysis::ThreadView>& threads, bool exact_roots, Style style);

}  // namespace heapreel::report
