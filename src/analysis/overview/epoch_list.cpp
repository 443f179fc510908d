#include "analysis/overview/epoch_list.h"

namespace heapreel::analysis {

std::vector<ListedEpoch> list_epochs(const format::Recording& recording) {
  std::vector<ListedEpoch> epochs;
  epochs.reserve(recording.epochs().size());
  for (const format::IndexEntry& entry : recording.epochs()) epochs.push_back({entry, recording.marks(entry.epoch)});
  return epochs;
}

}  // namespace heapreel::analysis
