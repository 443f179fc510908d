#include "analysis/overview/epoch_list.h"

namespace heapreel::analysis {

std::optional<uint64_t> dirtied_pages(const format::IndexEntry& entry) {
  if (entry.has(format::IndexEntry::kBase) || entry.has(format::IndexEntry::kAfterGap)) return std::nullopt;
  return entry.dirty_pages;
}

uint32_t collections_in(const format::Recording& recording, uint64_t epoch) {
  if (epoch == recording.epochs().front().epoch) return 0;
  const format::IndexEntry& entry = recording.entry(epoch);
  const uint32_t before = recording.entry(epoch - 1).collections + (entry.has(format::IndexEntry::kAfterGap) ? 1 : 0);
  return entry.collections > before ? entry.collections - before : 0;
}

std::vector<ListedEpoch> list_epochs(const format::Recording& recording) {
  std::vector<ListedEpoch> epochs;
  epochs.reserve(recording.epochs().size());
  uint64_t collections = 0;
  for (const format::IndexEntry& entry : recording.epochs()) {
    collections += collections_in(recording, entry.epoch);
    epochs.push_back(
        {entry, recording.marks(entry.epoch), collections, entry.stored_bytes(recording.format_version())});
  }
  return epochs;
}

}  // namespace heapreel::analysis
