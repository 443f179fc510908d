#include "analysis/state/progress_meter.h"
#include "analysis/writes/change_map.h"
#include "report/page/parts.h"

namespace heapreel::report {
namespace {

constexpr size_t kMaxCollectionsShown = 4'000;
constexpr size_t kMaxMarksShown = 4'000;
constexpr size_t kMaxMarkText = 100;
constexpr size_t kMaxBands = 96;

Json step_json(const PageSource& source, uint64_t step) {
  const uint64_t first = source.steps.first_epoch(step);
  const format::IndexEntry& last = source.recording.entry(source.steps.last_epoch(step));
  uint64_t dirty = 0;
  uint64_t pause_ns = 0;
  uint64_t coarsened = 0;
  uint64_t gaps = 0;
  uint64_t bases = 0;
  for (uint64_t epoch = first; epoch <= last.epoch; ++epoch) {
    const format::IndexEntry& entry = source.recording.entry(epoch);
    dirty += entry.dirty_pages;
    pause_ns = std::max(pause_ns, entry.pause_ns);
    coarsened += entry.has(format::IndexEntry::kCoarsened) ? 1 : 0;
    gaps += entry.has(format::IndexEntry::kAfterGap) ? 1 : 0;
    bases += entry.has(format::IndexEntry::kBase) ? 1 : 0;
  }
  return {{"first", first},          {"last", last.epoch},     {"time", page_seconds(last.time_ns)},
          {"used", last.used_bytes}, {"dirty", dirty},         {"pause", page_milliseconds(pause_ns)},
          {"gcs", last.collections}, {"coarsened", coarsened}, {"gaps", gaps},
          {"bases", bases}};
}

Json collections_json(const PageSource& source) {
  std::vector<format::Collection> all;
  analysis::ProgressMeter meter(source.progress, "reading collections", source.recording.epochs().size(), 1);
  for (const format::IndexEntry& entry : source.recording.epochs()) {
    format::for_each<format::Collection>(source.recording.stream(entry.epoch, format::Stream::kCollections),
                                         [&](const format::Collection& collection) { all.push_back(collection); });
    meter.advance(1);
  }
  const auto pause_of = [](const format::Collection& each) {
    return each.end_ns - std::min(each.start_ns, each.end_ns);
  };
  std::sort(all.begin(), all.end(), [&](const auto& a, const auto& b) { return pause_of(a) > pause_of(b); });
  return fit_within(kCollectionsBudget, kMaxCollectionsShown, [&](size_t limit) {
    Json shown = Json::array();
    for (const format::Collection& each : std::span(all).first(std::min(limit, all.size()))) {
      const char* kind = each.kind == format::CollectionKind::kYoung  ? "young"
                         : each.kind == format::CollectionKind::kFull ? "full"
                                                                      : "other";
      shown.push_back({each.number, kind, page_seconds(each.start_ns), page_milliseconds(pause_of(each)),
                       each.used_before, each.used_after});
    }
    return Json{{"total", all.size()}, {"shown", shown}};
  });
}

// A name's first use goes ahead of any repeat, so that one odd mark shows among thousands of "tick".
Json marks_json(const PageSource& source) {
  struct NamedEpoch {
    uint64_t epoch;
    std::string name;
  };
  std::array<std::vector<NamedEpoch>, 2> firsts_and_repeats;
  std::unordered_map<std::string, uint64_t> uses;
  for (const format::IndexEntry& entry : source.recording.epochs()) {
    for (const std::string& mark : source.recording.marks(entry.epoch)) {
      const std::string name = page_text(mark, kMaxMarkText);
      firsts_and_repeats.at(uses[name]++ == 0 ? 0 : 1).push_back({entry.epoch, name});
    }
  }
  return fit_within(kMarksBudget, kMaxMarksShown, [&](size_t limit) {
    Json shown = Json::array();
    for (const std::vector<NamedEpoch>& marks : firsts_and_repeats) {
      const size_t taken = std::min(limit - shown.size(), marks.size());
      for (size_t index = 0; index < taken; ++index) {
        const NamedEpoch& mark = marks[index * marks.size() / taken];
        shown.push_back({mark.epoch, page_seconds(source.recording.entry(mark.epoch).time_ns), mark.name});
      }
    }
    return Json{{"total", firsts_and_repeats[0].size() + firsts_and_repeats[1].size()}, {"shown", shown}};
  });
}

}  // namespace

Json timeline_part(const PageSource& source) {
  Json steps = Json::array();
  for (uint64_t step = 0; step < source.steps.count(); ++step) steps.push_back(step_json(source, step));
  return {{"start", page_seconds(source.recording.epochs().front().time_ns)},
          {"gcsAtStart", source.recording.epochs().front().collections},
          {"steps", steps},
          {"collections", collections_json(source)},
          {"marks", marks_json(source)}};
}

Json heat_part(const PageSource& source) {
  analysis::ChangeMap map = analysis::map_changes(source.recording, source.steps, kMaxBands, source.progress);
  return fit_within(kHeatBudget, kMaxBands, [&](size_t limit) {
    map.widen_to(limit);
    Json bands = Json::array();
    for (const auto& [band, pages] : map.bands) {
      bands.push_back(
          {{"address", to_string(source.recording.run().heap.begin + band * map.band_size)}, {"pages", pages}});
    }
    return Json{{"bandSize", map.band_size}, {"bands", bands}};
  });
}

}  // namespace heapreel::report
