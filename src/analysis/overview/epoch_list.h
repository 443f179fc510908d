#pragma once

#include <optional>

#include "format/read/recording.h"

namespace heapreel::analysis {

// Nothing for a whole save or a gap, in which every page counts as dirty whatever the program did.
std::optional<uint64_t> dirtied_pages(const format::IndexEntry& entry);

// The collector's pauses in an epoch. The index also counts one for a gap, which only tells that objects may have
// moved. The first epoch that is kept has none, as the recording begins with its state.
uint32_t collections_in(const format::Recording& recording, uint64_t epoch);

struct ListedEpoch {
  const format::IndexEntry& entry;  // In the recording.
  std::vector<std::string> marks;
  uint64_t seen_collections = 0;  // Since the first state that is kept.
  uint64_t stored_bytes = 0;
};

std::vector<ListedEpoch> list_epochs(const format::Recording& recording);

}  // namespace heapreel::analysis
