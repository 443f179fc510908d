#pragma once

#include "analysis/objects/instances.h"
#include "report/text.h"

namespace heapreel::report {

// Text stops after `limit` lines; JSON has everything.
void print_instances(const analysis::Instances& instances, Style style, size_t limit);

}  // namespace heapreel::report
