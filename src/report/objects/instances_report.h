#pragma once

#include "analysis/objects/instance_paths.h"
#include "report/text.h"

namespace heapreel::report {

// Text stops after `limit` lines; JSON has everything. Without `fields`, text shows each instance's first few.
void print_instances(const analysis::Instances& instances, std::span<const analysis::InstancePath> fields, Style style,
                     size_t limit);

}  // namespace heapreel::report
