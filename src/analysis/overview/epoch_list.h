#pragma once

#include "format/read/recording.h"

namespace heapreel::analysis {

struct ListedEpoch {
  const format::IndexEntry& entry;  // In the recording.
  std::vector<std::string> marks;
};

std::vector<ListedEpoch> list_epochs(const format::Recording& recording);

}  // namespace heapreel::analysis
