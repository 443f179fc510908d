#include <cmath>

#include "analysis/history/history.h"
#include "analysis/history/history_sample.h"
#include "analysis/history/watch_log.h"
#include "analysis/traces/trace_summary.h"
#include "report/page/cause_table.h"
#include "report/page/page.h"
#include "report/page/parts.h"
#include "report/shell_word.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

constexpr size_t kMaxChangesShown = 8'000;
// Stacks are whole until the budget leaves room for only a few dozen changes.
constexpr size_t kFramesPerChangeShown = 4;
constexpr size_t kMaxUnwatchedReasons = 8;
constexpr size_t kMaxUnwatchedText = 150;

analysis::SampledChange shown_change(const analysis::HistoryEntry& entry, CauseTable& causes) {
  analysis::SampledChange change{
      .epoch = entry.epoch, .time_ns = entry.time_ns, .value = "(gone)", .cause = causes.number_of(entry)};
  if (entry.event == analysis::HistoryEntry::Event::kGone) return change;
  const std::string owner = entry.instance ? to_string(entry.owner) + "." : "";
  change.value = page_text(owner + (entry.field.empty() ? "" : entry.field + " = ") + brief_text(entry.value));
  if (entry.field.empty() && entry.value.kind == analysis::ValueView::Kind::kPrimitive) {
    const hotspot::Value value = entry.value.primitive;
    const double number = value.is_floating() ? value.floating() : static_cast<double>(value.integer());
    if (std::isfinite(number)) change.number = number;
  }
  return change;
}

Json changes_json(analysis::HistorySample& sample, const CauseTable& table, size_t limit) {
  Json changes = Json::array();
  std::vector<size_t> causes;
  std::unordered_map<size_t, size_t> cause_indexes;
  for (const analysis::SampledChange* change : sample.take(limit)) {
    const auto [cause, is_new] = cause_indexes.try_emplace(change->cause, causes.size());
    if (is_new) causes.push_back(change->cause);
    changes.push_back({change->epoch, page_seconds(change->time_ns), change->value,
                       change->number ? Json(*change->number) : Json(), cause->second});
  }
  Json data = table.to_json(causes, limit * kFramesPerChangeShown);
  data["counts"] = sample.counts();
  data["changes"] = std::move(changes);
  data["hasEveryStack"] = sample.has_every_kind(limit);
  return data;
}

// At most `limit` ranges. Where there are more, neighbours merge.
Json unwatched_times_json(const analysis::HistorySample& sample, size_t limit) {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (const auto& span : sample.unwatched()) {
    if (!span) continue;
    if (ranges.empty() || span->begin_ns > ranges.back().second) ranges.emplace_back(span->begin_ns, span->end_ns);
    ranges.back().second = std::max(ranges.back().second, span->end_ns);
  }
  const size_t merged = (ranges.size() + limit - 1) / limit;
  Json times = Json::array();
  for (size_t first = 0; first < ranges.size(); first += merged) {
    const size_t last = std::min(first + merged, ranges.size()) - 1;
    times.push_back({page_seconds(ranges[first].first), page_seconds(ranges[last].second)});
  }
  return times;
}

// Each step has the number of its reason, from 1, or else 0.
Json unwatched_json(const analysis::HistorySample& sample, size_t limit) {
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
  for (const auto& span : sample.unwatched()) steps.push_back(span ? number_of(span->reason) : 0);
  return {{"reasons", reasons}, {"steps", steps}, {"times", unwatched_times_json(sample, limit)}};
}

Json path_history_json(const PageSource& source, const std::string& path, bool asked, size_t budget) {
  CauseTable causes;
  analysis::HistorySample sample(source.steps, kMaxChangesShown,
                                 [&](const analysis::HistoryEntry& entry) { return shown_change(entry, causes); });
  std::vector<std::string_view> advice;
  Json failure;
  try {
    const auto add = [&](const analysis::Gaps& before, const analysis::HistoryEntry& entry,
                         const analysis::HistorySubject& /*subject*/) {
      sample.add(before);
      sample.add(entry);
    };
    const analysis::HistorySubject subject = find_history_subject(source.last_state, path);
    const analysis::HistoryEnd end = history(source.last_state, {&subject, 1}, add);
    sample.add(end.gaps);
    advice = end.advice.general;
  } catch (const DamageError&) {
    throw;
  } catch (const Error& error) {
    if (asked) throw;
    failure = page_text(error.what());
  }
  return fit_within(budget, kMaxChangesShown, [&](size_t limit) {
    Json data = changes_json(sample, causes, limit);
    data["path"] = page_text(path);
    data["word"] = path.size() <= kMaxPageText ? shell_word(path) : "PATH";
    data["unwatched"] = unwatched_json(sample, limit);
    data["advice"] = advice;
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
  for (const std::string& field : analysis::fields_traced_by_name(source.last_state)) add(field);

  const size_t count = std::min(paths.size(), kMaxPagePaths);
  Json shown = Json::array();
  for (size_t index = 0; index < count; ++index) {
    shown.push_back(path_history_json(source, paths[index], index < asked_count, kHistoriesBudget / count));
  }
  return {{"total", paths.size()}, {"shown", shown}};
}

}  // namespace heapreel::report
