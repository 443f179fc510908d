#include "report/history_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "format/ending.h"
#include "report/shell_word.h"
#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::HistoryEntry;
using analysis::UnwatchedSpan;
using Source = HistoryEntry::Source;

constexpr size_t kMaxRerunOptions = 8;

double seconds_at(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

// What would make writers known, short of what the recording already did.
std::string advice_for(const analysis::State& state) {
  return fmt::format(
      "Only the first store to a page in an epoch is logged. To catch more, record with --watch, with {}a shorter "
      "--interval, or call Reel.mark() just before the suspect code.",
      state.timeline()->recording().run().exact ? "" : "--exact and ");
}

bool needs_advice(const HistoryEntry& entry) {
  return entry.event == HistoryEntry::Event::kChanged && !entry.attribution.writer && !entry.after_gap &&
         entry.watch.empty();
}

// Ready for a shell.
std::string watch_option(const std::string& path) {
  return "--watch " + shell_word(path);
}

// The epochs from `first` to `last` that went partly unrecorded.
std::vector<uint64_t> gaps_in(const analysis::State& anchor, uint64_t first, uint64_t last) {
  const analysis::Timeline& timeline = *anchor.timeline();
  std::vector<uint64_t> gaps;
  for (uint64_t epoch = first; epoch <= std::min(last, timeline.last_epoch()); ++epoch) {
    if (timeline.recording().entry(epoch).has(format::IndexEntry::kAfterGap)) gaps.push_back(epoch);
  }
  return gaps;
}

void print_gaps(const std::vector<uint64_t>& gaps) {
  for (const uint64_t epoch : gaps) {
    fmt::print("gap: the recording was stopped between states {} and {}, and saw no changes there\n", epoch - 1, epoch);
  }
}

// Collects spans until they are shown, and joins those that continue one another.
class PendingSpans {
 public:
  void add(const UnwatchedSpan& span) {
    const auto [latest, is_new] = latest_.try_emplace(span.watch, spans_.size());
    if (!is_new && continues(spans_[latest->second], span)) {
      spans_[latest->second].last_epoch = span.last_epoch;
      spans_[latest->second].end_ns = span.end_ns;
      return;
    }
    latest->second = spans_.size();
    spans_.push_back(span);
  }

  bool empty() const { return spans_.empty(); }

  Json take_json() {
    Json list = Json::array();
    for (const UnwatchedSpan& span : take()) {
      list.push_back({{"watch", span.watch},
                      {"from_epoch", span.first_epoch},
                      {"to_epoch", span.last_epoch},
                      {"from_s", seconds_at(span.begin_ns)},
                      {"to_s", seconds_at(span.end_ns)},
                      {"reason", span.reason}});
    }
    return list;
  }

  void print() {
    for (const UnwatchedSpan& span : take()) {
      fmt::print("gap: {} was not watched from {:.6f}s to {:.6f}s: {}\n", printable(span.watch),
                 seconds_at(span.begin_ns), seconds_at(span.end_ns), printable(span.reason));
    }
  }

 private:
  static bool continues(const UnwatchedSpan& earlier, const UnwatchedSpan& later) {
    return earlier.reason == later.reason && later.begin_ns <= earlier.end_ns;
  }

  std::vector<UnwatchedSpan> take() {
    latest_.clear();
    return std::exchange(spans_, {});
  }

  std::vector<UnwatchedSpan> spans_;
  std::map<std::string, size_t> latest_;  // By watch.
};

Json entry_json(const analysis::State& anchor, const HistoryEntry& entry) {
  constexpr std::array kSources = {"state", "store", "link-store", "watch"};
  Json item = Json::object();
  // Room for all keys, as an ordered object copies its values when it grows.
  item.get_ref<Json::object_t&>().reserve(24);
  item["epoch"] = entry.epoch;
  item["time_s"] = seconds_at(entry.time_ns);
  item["event"] = entry.event == HistoryEntry::Event::kFirstSeen ? "first-seen"
                  : entry.event == HistoryEntry::Event::kGone    ? "gone"
                                                                 : "changed";
  if (!entry.field.empty()) item["field"] = entry.field;
  item.update(entry.event == HistoryEntry::Event::kGone ? Json{{"type", nullptr}, {"value", nullptr}}
                                                        : to_json(entry.value));
  if (entry.old_value) item["old_value"] = std::move(to_json(*entry.old_value)["value"]);
  item["owner"] = entry.owner ? Json(to_string(entry.owner)) : Json();
  item["identity"] = name_of(entry.evidence);
  item["after_gap"] = entry.after_gap;
  item["at_safepoint"] = entry.at_safepoint;
  item["source"] = kSources.at(static_cast<size_t>(entry.source));
  if (!entry.watch.empty()) item["watch"] = entry.watch;
  add_attribution(item, entry.attribution);
  if (needs_advice(entry)) item["advice"] = advice_for(anchor);
  if (!entry.path_to_watch.empty()) item["rerun"] = watch_option(entry.path_to_watch);
  return item;
}

// Prints entries as text, and then the advice that they call for.
class EntryPrinter {
 public:
  explicit EntryPrinter(size_t frames_shown) : frames_shown_(frames_shown) {}

  void print(const HistoryEntry& entry) {
    note_advice(entry);
    const analysis::Attribution& found = entry.attribution;
    fmt::print("epoch {}  {:.{}f}s  ", entry.epoch, seconds_at(entry.time_ns), entry.source == Source::kState ? 3 : 6);
    if (!entry.at_safepoint) fmt::print("(not at a safepoint)  ");
    if (entry.event == HistoryEntry::Event::kGone && !found.writer) {
      return fmt::print("{}gone: {}\n", entry.field.empty() ? "" : printable(entry.field) + " ",
                        printable(found.reason));
    }
    fmt::print("{}{}{}{}", entry.field.empty() ? "" : printable(entry.field) + " = ",
               entry.event == HistoryEntry::Event::kGone ? "gone" : full_text(entry.value, "  "),
               entry.old_value ? "  (was " + brief_text(*entry.old_value) + ")" : "",
               entry.evidence == analysis::Evidence::kExact ? "" : "  (matched across a collection)");
    if (found.writer) return print_writer(entry, *found.writer);
    fmt::print("\n    {}\n", entry.event == HistoryEntry::Event::kFirstSeen
                                 ? "first seen"
                                 : "writer unknown: " + printable(found.reason));
    if (!found.lead) return;
    fmt::print("    {} by \"{}\"\n", entry.source == Source::kLinkStore ? "linked in" : "a lead only: a store",
               printable(found.lead->thread));
    print_stack(found.lead->frames, frames_shown_);
  }

  void print_advice(const analysis::State& anchor) const {
    if (advise_ || !options_.empty()) fmt::print("\n");
    if (advise_) fmt::print("{}\n", advice_for(anchor));
    if (!options_.empty()) fmt::print("To log every store, record again with {}\n", fmt::join(options_, " "));
  }

 private:
  void note_advice(const HistoryEntry& entry) {
    advise_ |= needs_advice(entry);
    if (entry.path_to_watch.empty() || options_.size() == kMaxRerunOptions) return;
    const std::string option = watch_option(entry.path_to_watch);
    if (std::find(options_.begin(), options_.end(), option) == options_.end()) options_.push_back(option);
  }

  // Stacks are numbered from 1 as they appear. Says whether this one is new.
  std::pair<size_t, bool> number_of(const std::vector<analysis::StackFrame>& frames) {
    std::string key;
    for (const analysis::StackFrame& frame : frames) {
      for (const std::string* part : {&frame.class_name, &frame.method, &frame.library, &frame.symbol})
        key.append(*part) += '\0';
      key += std::to_string(frame.line) + '\0';
    }
    const auto [known, is_new] = stacks_.try_emplace(std::move(key), stacks_.size() + 1);
    return {known->second, is_new};
  }

  // A watch can log millions of stores from a few places, so each of its stacks is shown once.
  void print_writer(const HistoryEntry& entry, const analysis::LoggedWrite& writer) {
    const analysis::Attribution& found = entry.attribution;
    const std::string who =
        fmt::format("{} by \"{}\" ({})", entry.source == Source::kLinkStore ? "redirected" : "written",
                    printable(writer.thread), name_of(found.certainty));
    const bool shows_lead = found.lead && writer.frames.empty();
    const auto& frames = shows_lead ? found.lead->frames : writer.frames;
    if (found.certainty != analysis::Certainty::kExact || frames.empty()) {
      fmt::print("\n    {}\n", who);
      return print_stack(frames, frames_shown_);
    }
    const auto [number, is_new] = number_of(frames);
    const char* doubt = shows_lead ? " is a lead only" : "";
    if (!is_new) return fmt::print("  {}, stack {}{}\n", who, number, doubt);
    fmt::print("\n    {}, stack {}{}{}\n", who, number, doubt, shows_lead ? ": " + printable(found.reason) : "");
    print_stack(frames, frames_shown_);
    if (!found.lead || shows_lead || found.lead->frames.empty()) return;
    fmt::print("    {}; the next code is at {}\n", printable(found.reason),
               printable(describe(found.lead->frames.front())));
  }

  size_t frames_shown_;
  bool advise_ = false;
  std::vector<std::string> options_;
  std::unordered_map<std::string, size_t> stacks_;
};

}  // namespace

void print_history(const analysis::State& anchor, const protocol::WatchPath& subject, Style style,
                   size_t frames_shown) {
  JsonArrayPrinter json;
  EntryPrinter text(frames_shown);
  PendingSpans spans;
  // An entry is finished once it is known up to which epoch its value lasted.
  std::optional<uint64_t> previous_epoch;
  Json previous;
  const auto finish_previous = [&](uint64_t until) {
    if (style != Style::kJson) spans.print();
    if (!previous_epoch) return;
    const std::vector<uint64_t> gaps = gaps_in(anchor, *previous_epoch + 1, until);
    if (style != Style::kJson) return print_gaps(gaps);
    previous["gaps_until_next"] = gaps;
    previous["unwatched"] = spans.take_json();
    json.add(previous);
  };
  const auto add_entry = [&](const HistoryEntry& entry) {
    finish_previous(entry.epoch);
    previous_epoch = entry.epoch;
    if (style != Style::kJson) return text.print(entry);
    previous = entry_json(anchor, entry);
  };
  history(anchor, subject, add_entry, [&](const UnwatchedSpan& span) { spans.add(span); });
  finish_previous(UINT64_MAX);
  style == Style::kJson ? json.finish() : text.print_advice(anchor);
}

void print_first_holding(const analysis::State& anchor, const analysis::Comparison& comparison, Style style,
                         size_t frames_shown) {
  PendingSpans spans;
  const auto entry = first_holding(anchor, comparison, [&](const UnwatchedSpan& span) { spans.add(span); });
  const std::vector<uint64_t> gaps =
      gaps_in(anchor, anchor.timeline()->first_epoch() + 1, entry ? entry->epoch : UINT64_MAX);
  if (style == Style::kJson) {
    Json item = entry ? entry_json(anchor, *entry) : Json{{"epoch", nullptr}, {"value", nullptr}};
    item["gaps_before"] = gaps;
    item["unwatched"] = spans.take_json();
    return print_json(item);
  }
  const bool may_have_missed = !spans.empty();
  spans.print();
  print_gaps(gaps);
  if (may_have_missed) fmt::print("It may have held unseen in a gap.\n");
  if (!entry) return fmt::print("It holds in no recorded state.\n");
  EntryPrinter text(frames_shown);
  text.print(*entry);
  text.print_advice(anchor);
}

}  // namespace heapreel::report
