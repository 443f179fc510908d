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

Json page_writer_json(const analysis::GrowthSite& writer) {
  Json frames = Json::array();
  for (const auto& frame : leading(writer.frames, kLeakFramesShown)) frames.push_back(page_text(describe(frame)));
  return {{"site", page_text(describe(writer.frames.at(writer.program_frame)))},
          {"thread", page_text(writer.thread)},
          {"stores", writer.stores},
          {"adds", writer.adds},
          {"frames", frames}};
}

Json page_suspect_json(const LeakSuspect& suspect) {
  Json classes = Json::array();
  for (const auto& each : leading(suspect.classes)) classes.push_back({page_text(each.name), each.count, each.bytes});
  Json holders = Json::array();
  for (const auto& holder : leading(suspect.holders))
    holders.push_back(page_text(holder_text(holder), 2 * kMaxPageText));
  for (const auto& path : leading(suspect.also_held_by)) holders.push_back(page_text(path));
  Json writers = Json::array();
  for (const auto& writer : leading(suspect.growth_sites)) writers.push_back(page_writer_json(writer));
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
          {"holders", holders},
          {"writers", writers}};
}

// Those whose size varies most, as only they can lead in any span.
Json class_series_json(const std::vector<analysis::HeapSample>& samples, size_t limit) {
  struct Series {
    std::vector<uint64_t> bytes;
    std::vector<uint64_t> counts;
  };
  std::map<std::string, Series> by_name;
  for (size_t index = 0; index < samples.size(); ++index) {
    for (const analysis::ClassUsage& usage : samples[index].classes) {
      Series& series = by_name[usage.name];
      series.bytes.resize(samples.size());
      series.counts.resize(samples.size());
      series.bytes[index] = usage.bytes;
      series.counts[index] = usage.count;
    }
  }
  std::multimap<uint64_t, const decltype(by_name)::value_type*, std::greater<>> by_swing;
  for (const auto& each : by_name) {
    const auto [least, most] = std::minmax_element(each.second.bytes.begin(), each.second.bytes.end());
    by_swing.emplace(*most - *least, &each);
  }
  Json shown = Json::array();
  for (const auto& [swing, each] : by_swing) {
    if (shown.size() == limit) break;
    shown.push_back({{"name", page_text(each->first)}, {"bytes", each->second.bytes}, {"counts", each->second.counts}});
  }
  return {{"total", by_name.size()}, {"shown", shown}};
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
  return fit_within(kLeaksBudget, kMaxSuspectsShown, [&](size_t limit) {
    Json suspects = Json::array();
    for (const LeakSuspect& suspect : leading(leaks.suspects, limit)) suspects.push_back(page_suspect_json(suspect));
    return Json{{"samples", samples},
                {"enoughSamples", leaks.samples.size() >= analysis::kMinLeakSamples},
                {"classes", class_series_json(leaks.samples, limit * kClassesPerSuspect)},
                {"suspects", {{"total", leaks.suspects.size()}, {"shown", suspects}}}};
  });
}

}  // namespace heapreel::report
