#include <cmath>

#include "analysis/history/history.h"
#include "analysis/history/watch_log.h"
#include "report/page/page.h"
#include "report/page/parts.h"
#include "report/shell_word.h"
#include "report/text.h"
#include "report/value_text.h"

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
  using Event = analysis::HistoryEntry::Event;
  const analysis::Attribution& found = entry.attribution;
  std::string note = found.writer                       ? name_of(found.certainty)
                     : entry.event == Event::kFirstSeen ? "first seen"
                     : entry.event == Event::kGone      ? page_text(found.reason)
                                                        : "writer unknown: " + page_text(found.reason);
  if (found.writer && entry.source == analysis::HistoryEntry::Source::kLinkStore)
    note += "; it changed a link on the way";
  const bool shows_lead = found.lead && (!found.writer || found.writer->frames.empty());
  if (found.writer && shows_lead) note += "; the stack is a lead only";
  if (entry.evidence != analysis::Evidence::kExact) note += "; matched across a collection";
  if (!entry.at_safepoint) note += "; not at a safepoint";
  Json frames = Json::array();
  if (!found.writer) return {{"note", note}, {"thread", nullptr}, {"frames", frames}};
  for (const analysis::StackFrame& frame : (shows_lead ? found.lead : found.writer)->frames) {
    if (frames.size() < kWriterFramesShown) frames.push_back(page_text(describe(frame)));
  }
  return {{"note", note}, {"thread", page_text(found.writer->thread)}, {"frames", frames}};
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

// Counts every change, and keeps each step's first few and its last, so that a busy step cannot crowd out a quiet one.
class ChangeSample {
 public:
  explicit ChangeSample(const analysis::EpochGroups& steps)
      : steps_(steps), counts_(steps.count()), kept_(steps.count()) {}

  void add(const analysis::HistoryEntry& entry) {
    const uint64_t step = steps_.group_of(entry.epoch);
    if (latest_ && steps_.group_of(latest_->epoch) != step) keep_latest();
    if (latest_ && kept_[step].size() + 1 < per_step_) keep_latest();
    ++counts_.at(step);
    latest_ = entry;
  }

  // With no more than `limit` changes, which must not grow from call to call.
  Json to_json(size_t limit) {
    if (latest_) keep_latest();
    thin_to(limit);
    const size_t stride = (size_ + limit - 1) / limit;
    Json changes = Json::array();
    Json causes = Json::array();
    std::unordered_map<std::string, size_t> cause_indexes;
    size_t left = size_;
    for (const std::vector<ShownChange>& step : kept_) {
      for (const ShownChange& change : step) {
        if (--left % stride != 0) continue;
        const auto [cause, is_new] = cause_indexes.try_emplace(embedded(change.cause), causes.size());
        if (is_new) causes.push_back(change.cause);
        changes.push_back({change.epoch, page_seconds(change.time_ns), change.value,
                           change.number ? Json(*change.number) : Json(), cause->second});
      }
    }
    return {{"counts", counts_}, {"changes", changes}, {"causes", causes}};
  }

 private:
  void keep_latest() {
    kept_[steps_.group_of(latest_->epoch)].push_back(shown_change(*latest_));
    latest_.reset();
    ++size_;
    thin_to(kMaxChangesShown);
  }

  void thin_to(size_t limit) {
    while (size_ > limit && per_step_ > 1) {
      per_step_ /= 2;
      for (std::vector<ShownChange>& step : kept_) {
        if (step.size() <= per_step_) continue;
        size_ -= step.size() - per_step_;
        step.erase(step.begin() + static_cast<ptrdiff_t>(per_step_ - 1), step.end() - 1);
      }
    }
  }

  const analysis::EpochGroups& steps_;
  std::vector<uint64_t> counts_;
  std::vector<std::vector<ShownChange>> kept_;
  std::optional<analysis::HistoryEntry> latest_;  // Not yet known to be its step's last.
  size_t size_ = 0;
  size_t per_step_ = kMaxChangesShown;
};

// The steps in which a watch could miss stores, each with the first reason.
class UnwatchedSteps {
 public:
  explicit UnwatchedSteps(const analysis::EpochGroups& steps) : steps_(steps), reason_numbers_(steps.count()) {}

  void add(const analysis::UnwatchedSpan& span) {
    const auto index_of = [&](const std::string& reason) {
      return static_cast<size_t>(std::find(reasons_.begin(), reasons_.end(), reason) - reasons_.begin());
    };
    std::string reason = page_text(span.reason, kMaxUnwatchedText);
    if (index_of(reason) >= kMaxUnwatchedReasons) reason = "see heapreel history";
    const size_t index = index_of(reason);
    if (index == reasons_.size()) reasons_.push_back(reason);
    for (uint64_t step = steps_.group_of(span.first_epoch); step <= steps_.group_of(span.last_epoch); ++step) {
      if (reason_numbers_.at(step) == 0) reason_numbers_[step] = index + 1;
    }
  }

  Json to_json() const { return {{"reasons", reasons_}, {"steps", reason_numbers_}}; }

 private:
  const analysis::EpochGroups& steps_;
  std::vector<std::string> reasons_;
  std::vector<size_t> reason_numbers_;
};

Json path_history_json(const PageSource& source, const std::string& path, bool asked, size_t budget) {
  ChangeSample sample(source.steps);
  UnwatchedSteps unwatched(source.steps);
  Json failure;
  try {
    history(
        source.last_state, analysis::parse_history_path(path),
        [&](const analysis::HistoryEntry& entry) { sample.add(entry); },
        [&](const analysis::UnwatchedSpan& span) { unwatched.add(span); });
  } catch (const DamageError&) {
    throw;
  } catch (const Error& error) {
    if (asked) throw;
    failure = page_text(error.what());
  }
  return fit_within(budget, kMaxChangesShown, [&](size_t limit) {
    Json data = sample.to_json(limit);
    data["path"] = page_text(path);
    data["word"] = path.size() <= kMaxPageText ? shell_word(path) : "PATH";
    data["unwatched"] = unwatched.to_json();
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
