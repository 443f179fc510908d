#pragma once

#include <vector>

#include "doctor/finding.h"

namespace heapreel::doctor {

// The kernel's limits on this process, and whether the system calls that the recorder depends on work.
std::vector<Finding> check_kernel();

}  // namespace heapreel::doctor
