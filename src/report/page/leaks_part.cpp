#include "analysis/leaks/leaks.h"
#include "report/leaks_report.h"
#include "report/page/parts.h"
#include "report/shell_word.h"
#include "report/text.h"

namespace heapreel::report {
namespace {

using analysis::LeakSuspect;

constexpr size_t kMaxSuspectsShown = 32;
constexpr size_t kClassesPerSuspect = 32;
constexpr size_t kSuspectDetailsShown = 4;
constexpr size_t kLeakFramesShown = 12;
constexpr size_t kMaxLeakPath = 2'000;

template <class Item>
std::span<const Item> leading(const std::vector<Item>& items, size_t limit = kSuspectDetailsShown) {
  return std::span(items).first(std::min(items.size(), limit));
}

Json page_frames_json(const std::vector<analysis::StackFrame>& stack) {
  Json frames = Json::array();
  for (const auto& frame : leading(stack, kLeakFramesShown)) frames.push_back(page_text(describe_in_line(frame)));
  return frames;
}

Json page_site_json(const analysis::GrowthSite& site) {
  return {{"site", page_text(describe_in_line(site.frames.at(site.program_frame)))},
          {"thread", page_text(site.thread)},
          {"stores", site.stores},
          {"epochs", site.epochs},
          {"adds", site.adds},
          {"frames", page_frames_json(site.frames)}};
}

Json page_suspect_json(const LeakSuspect& suspect) {
  Json classes = Json::array();
  for (const auto& each : leading(suspect.classes)) classes.push_back({page_text(each.name), each.count, each.bytes});
  Json holders = Json::array();
  for (const auto& holder : leading(suspect.holders))
    holders.push_back(page_text(holder_text(holder), 2 * kMaxPageText));
  Json other_paths = Json::array();
  for (const auto& path : leading(suspect.also_held_by)) other_paths.push_back(page_text(path));
  Json sites = Json::array();
  for (const auto& site : leading(suspect.growth_sites)) sites.push_back(page_site_json(site));
  Json allocations = Json::array();
  for (const auto& site : leading(suspect.allocated_at)) {
    allocations.push_back({{"site", page_text(describe(site.frames.at(analysis::program_frame_of(site.frames))))},
                           {"bytes", site.bytes},
                           {"frames", page_frames_json(site.frames)}});
  }
  Json traits = Json::array();
  for (const auto& trait : leading(suspect.in_common)) traits.push_back(page_text(trait_text(trait), 2 * kMaxPageText));
  return {{"path", page_text(suspect.path, kMaxLeakPath)},
          {"word", shell_word(suspect.path.size() <= kMaxLeakPath ? suspect.path : to_string(suspect.address))},
          {"className", page_text(suspect.class_name)},
          {"instances", suspect.instances},
          {"retained", suspect.retained_bytes},
          {"shared", suspect.shared},
          {"growth", suspect.growth_bytes},
          {"rate", suspect.bytes_per_second},
          {"began", {suspect.began_earliest, suspect.began_latest, suspect.began_before}},
          {"classes", classes},
          {"classLoaders", suspect.class_loaders},
          {"inCommon", traits},
          {"changedKeys",
           suspect.changed_keys ? Json(page_text(changed_keys_text(*suspect.changed_keys), 2 * kMaxPageText)) : Json()},
          {"allocatedAt", allocations},
          {"holders", holders},
          {"alsoHeldBy", other_paths},
          {"writers", sites}};
}

Json class_series_json(const std::vector<analysis::ClassSeries>& classes, size_t limit) {
  Json shown = Json::array();
  for (const analysis::ClassSeries& each : leading(classes, limit)) {
    shown.push_back({{"name", page_text(each.name)}, {"bytes", each.bytes}, {"counts", each.counts}});
  }
  return {{"total", classes.size()}, {"shown", shown}};
}

}  // namespace

Json leaks_part(const PageSource& source) {
  const auto epochs = source.recording.epochs();
  const analysis::Leaks leaks =
      analysis::find_leaks(source.last_state.timeline(),
                           {.from = epochs.front().epoch, .to = epochs.back().epoch, .progress = source.progress});
  Json samples = Json::array();
  for (const analysis::HeapSample& sample : leaks.samples) {
    samples.push_back(
        {{"epoch", sample.epoch}, {"time", page_seconds(sample.time_ns)}, {"bytes", sample.reachable_bytes}});
  }
  const std::vector<analysis::ClassSeries> classes = class_series(leaks.samples);
  return fit_within(kLeaksBudget, kMaxSuspectsShown, [&](size_t limit) {
    Json suspects = Json::array();
    for (const LeakSuspect& suspect : leading(leaks.suspects, limit)) suspects.push_back(page_suspect_json(suspect));
    return Json{{"samples", samples},
                {"enoughSamples", leaks.has_enough_samples()},
                {"unexplainedGrowth", leaks.unexplained.has_value()},
                {"classes", class_series_json(classes, limit * kClassesPerSuspect)},
                {"suspects", {{"total", leaks.suspects.size()}, {"shown", suspects}}}};
  });
}

}  // namespace heapreel::report
