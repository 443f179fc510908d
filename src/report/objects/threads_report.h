#pragma once

#include "analysis/objects/threads.h"
#include "report/text.h"

namespace heapreel::report {

void print_threads(const analysis::ThreadDump& dump, Style style);

}  // namespace heapreel::report
