#include "analysis/overview/activity.h"
#include "analysis/writes/change_map.h"
#include "report/page/parts.h"

namespace heapreel::report {
namespace {

constexpr size_t kMaxCollectionsShown = 4'000;
constexpr size_t kMaxMarksShown = 4'000;
constexpr size_t kMaxMarkText = 100;
constexpr size_t kMaxBands = 96;

Json step_json(const analysis::ActivityStep& step) {
  return {{"first", step.first_epoch},
          {"last", step.last.epoch},
          {"time", page_seconds(step.last.time_ns)},
          {"used", step.last.used_bytes},
          {"dirty", step.dirty_pages},
          {"measured", step.measured_epochs},
          {"pause", page_milliseconds(step.longest_pause_ns)},
          {"gcs", step.collections},
          {"coarsened", step.coarsened},
          {"gaps", step.gaps},
          {"saves", step.whole_saves}};
}

Json collections_json(std::span<const analysis::TimedCollection> all) {
  return fit_within(kCollectionsBudget, kMaxCollectionsShown, [&](size_t limit) {
    Json shown = Json::array();
    for (const analysis::TimedCollection& each : all.first(std::min(limit, all.size()))) {
      const char* kind = each.kind == format::CollectionKind::kYoung  ? "young"
                         : each.kind == format::CollectionKind::kFull ? "full"
                                                                      : "other";
      shown.push_back({each.number, kind, page_seconds(each.start_ns), page_milliseconds(each.pause_ns),
                       each.used_before, each.used_after});
    }
    return Json{{"total", all.size()}, {"shown", shown}};
  });
}

Json marks_json(const analysis::Activity& activity) {
  return fit_within(kMarksBudget, kMaxMarksShown, [&](size_t limit) {
    Json shown = Json::array();
    for (const analysis::TimedMark* mark : activity.notable_marks(limit)) {
      shown.push_back({mark->epoch, page_seconds(mark->time_ns), page_text(mark->name, kMaxMarkText)});
    }
    return Json{{"total", activity.mark_count()}, {"shown", shown}};
  });
}

}  // namespace

Json timeline_part(const PageSource& source) {
  const analysis::Activity activity = activity_of(source.recording, source.steps, kMaxMarkText, source.progress);
  Json steps = Json::array();
  Json gaps = Json::array();
  for (const analysis::ActivityStep& step : activity.steps) {
    steps.push_back(step_json(step));
    if (step.gaps > 0) gaps.push_back({page_seconds(step.gap_begin_ns), page_seconds(step.gap_end_ns)});
  }
  return {{"start", page_seconds(activity.start.time_ns)},
          {"steps", steps},
          {"gaps", gaps},
          {"collections", collections_json(activity.collections)},
          {"marks", marks_json(activity)}};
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
