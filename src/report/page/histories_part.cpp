#include <cmath>

#include "analysis/history/history.h"
#include "analysis/history/history_sample.h"
#include "analysis/history/watch_log.h"
#include "report/page/page.h"
#include "report/page/parts.h"
#include "report/shell_word.h"
#include "report/text.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

constexpr size_t kMaxChangesShown = 8'000;
constexpr size_t kWriterFramesShown = 8;
constexpr size_t kMaxUnwatchedReasons = 8;
constexpr size_t kMaxUnwatchedText = 150;

// One change, as the page shows it.
struct ShownChange {
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  std::string value;
  std::optional<double> number;
  Json cause;  // Many changes have the same, so the page holds each once.
};

Json cause_json(const analysis::HistoryEntry& entry) {
  const analysis::Attribution& found = entry.attribution;
  std::string note = writer_note(entry, page_text(found.reason));
  if (entry.evidence != analysis::Evidence::kExact) note += "; matched across a collection";
  if (!entry.at_safepoint) note += "; not at a safepoint";
  Json frames = Json::array();
  for (const analysis::StackFrame& frame : found.writer ? found.writer->frames : std::vector<analysis::StackFrame>()) {
    if (frames.size() < kWriterFramesShown) frames.push_back(page_text(describe_in_line(frame)));
  }
  return {
      {"note", note}, {"thread", found.writer ? Json(page_text(found.writer->thread)) : Json()}, {"frames", frames}};
}

ShownChange shown_change(const analysis::HistoryEntry& entry) {
  ShownChange change{.epoch = entry.epoch, .time_ns = entry.time_ns, .value = "(gone)", .cause = cause_json(entry)};
  if (entry.event == analysis::HistoryEntry::Event::kGone) return change;
  change.value = page_text((entry.field.empty() ? "" : entry.field + " = ") + brief_text(entry.value));
  if (entry.field.empty() && entry.value.kind == analysis::ValueView::Kind::kPrimitive) {
    const hotspot::Value value = entry.value.primitive;
    const double number = value.is_floating() ? value.floating() : static_cast<double>(value.integer());
    if (std::isfinite(number)) change.number = number;
  }
  return change;
}

using ChangeSample = analysis::HistorySample<ShownChange>;

Json changes_json(ChangeSample& sample, size_t limit) {
  Json changes = Json::array();
  Json causes = Json::array();
  std::unordered_map<std::string, size_t> cause_indexes;
  sample.for_each(limit, [&](const ShownChange& change) {
    const auto [cause, is_new] = cause_indexes.try_emplace(embedded(change.cause), causes.size());
    if (is_new) causes.push_back(change.cause);
    changes.push_back({change.epoch, page_seconds(change.time_ns), change.value,
                       change.number ? Json(*change.number) : Json(), cause->second});
  });
  return {{"counts", sample.counts()}, {"changes", changes}, {"causes", causes}};
}

// Each step has the number of its reason, from 1, or else 0.
Json unwatched_json(const ChangeSample& sample) {
  std::vector<std::string> reasons;
  const auto number_of = [&](const std::string& whole_reason) {
    const auto index_of = [&](const std::string& reason) {
      return static_cast<size_t>(std::find(reasons.begin(), reasons.end(), reason) - reasons.begin());
    };
    std::string reason = page_text(whole_reason, kMaxUnwatchedText);
    if (index_of(reason) >= kMaxUnwatchedReasons) reason = "see heapreel history";
    if (index_of(reason) == reasons.size()) reasons.push_back(reason);
    return index_of(reason) + 1;
  };
  Json steps = Json::array();
  for (const auto& reason : sample.unwatched()) steps.push_back(reason ? number_of(*reason) : 0);
  return {{"reasons", reasons}, {"steps", steps}};
}

Json path_history_json(const PageSource& source, const std::string& path, bool asked, size_t budget) {
  ChangeSample sample(source.steps, kMaxChangesShown, shown_change);
  Json failure;
  try {
    const auto add = [&](const analysis::Gaps& before, const analysis::HistoryEntry& entry) {
      sample.add(before);
      sample.add(entry);
    };
    sample.add(history(source.last_state, analysis::parse_history_path(path), add).gaps);
  } catch (const DamageError&) {
    throw;
  } catch (const Error& error) {
    if (asked) throw;
    failure = page_text(error.what());
  }
  return fit_within(budget, kMaxChangesShown, [&](size_t limit) {
    Json data = changes_json(sample, limit);
    data["path"] = page_text(path);
    data["word"] = path.size() <= kMaxPageText ? shell_word(path) : "PATH";
    data["unwatched"] = unwatched_json(sample);
    data["failure"] = failure;
    return data;
  });
}

}  // namespace

Json histories_part(const PageSource& source, const std::vector<std::string>& asked) {
  std::vector<std::string> paths;
  const auto add = [&](const std::string& path) {
    if (std::find(paths.begin(), paths.end(), path) == paths.end()) paths.push_back(path);
  };
  for (const std::string& path : asked) add(path);
  const size_t asked_count = paths.size();
  for (const std::string& path : analysis::watched_paths(source.recording)) add(path);

  const size_t count = std::min(paths.size(), kMaxPagePaths);
  Json shown = Json::array();
  for (size_t index = 0; index < count; ++index) {
    shown.push_back(path_history_json(source, paths[index], index < asked_count, kHistoriesBudget / count));
  }
  return {{"total", paths.size()}, {"shown", shown}};
}

}  // namespace heapreel::report
