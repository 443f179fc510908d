#pragma once

#include "format/recording.h"

namespace heapreel::analysis {

// As they were typed after --watch. Some may be ranges, which the history() that takes text accepts.
std::vector<std::string> watched_paths(const format::Recording& recording);

}  // namespace heapreel::analysis
