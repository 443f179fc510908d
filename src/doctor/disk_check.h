#pragma once

#include <sys/vfs.h>

#include "doctor/finding.h"

namespace heapreel::doctor {

// Whether a folder that is writable suits a recording. `max_size` is 0 for no limit.
Finding check_disk(const std::string& folder, const struct statfs& disk, uint64_t max_size, uint64_t heap);

}  // namespace heapreel::doctor
