#include "analysis/writes/change_map.h"

#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {

void ChangeMap::widen_to(size_t max_bands) {
  while (bands.size() > max_bands) {
    std::map<uint64_t, std::vector<uint64_t>> wider;
    for (const auto& [band, counts] : bands) {
      std::vector<uint64_t>& sums = wider[band / 2];
      sums.resize(counts.size());
      std::transform(counts.begin(), counts.end(), sums.begin(), sums.begin(), std::plus());
    }
    bands = std::move(wider);
    band_size *= 2;
  }
}

ChangeMap map_changes(const format::Recording& recording, const EpochGroups& groups, size_t max_bands,
                      const Progress& progress) {
  ChangeMap map;
  ProgressMeter meter(progress, "mapping changed pages", recording.epochs().size(), 1);
  const Address heap = recording.run().heap.begin;
  for (const format::IndexEntry& entry : recording.epochs()) {
    meter.advance(1);
    if (entry.has(format::IndexEntry::kBase) || entry.has(format::IndexEntry::kAfterGap)) continue;
    for (const format::StoredRun& run : recording.stored_runs(entry.epoch)) {
      for (uint64_t offset = run.range.begin - heap; offset < run.range.end - heap;) {
        const uint64_t band = offset / map.band_size;
        const uint64_t end = std::min((band + 1) * map.band_size, run.range.end - heap);
        const auto counts = map.bands.try_emplace(band, groups.count()).first;
        counts->second[groups.group_of(entry.epoch)] += (end - offset) / kPageSize;
        map.widen_to(max_bands);
        offset = end;
      }
    }
  }
  return map;
}

}  // namespace heapreel::analysis
