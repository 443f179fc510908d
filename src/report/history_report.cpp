#include "report/history_report.h"

#include <fmt/format.h>

#include "report/rerun_view.h"
#include "report/value_json.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::Gaps;
using analysis::HistoryEntry;
using analysis::UnwatchedSpan;

double seconds_at(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

void add_gaps(Json& item, const char* key_of_stops, const Gaps& gaps) {
  item[key_of_stops] = gaps.stopped_epochs();
  Json& list = item["unwatched"] = Json::array();
  for (const UnwatchedSpan& span : gaps.unwatched()) {
    list.push_back({{"watch", span.watch},
                    {"from_epoch", span.first_epoch},
                    {"to_epoch", span.last_epoch},
                    {"from_s", seconds_at(span.begin_ns)},
                    {"to_s", seconds_at(span.end_ns)},
                    {"reason", span.reason}});
  }
}

Json entry_json(const HistoryEntry& entry) {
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
  add_rerun(item, entry.rerun);
  return item;
}

// An entry carries the gaps that follow it, and the first one also those before it.
class HistoryAsJson final : public HistoryPrinter {
 public:
  void add(const Gaps& before, const HistoryEntry& entry) override {
    finish_previous(before);
    previous_ = entry_json(entry);
  }

  void finish(const analysis::HistoryEnd& end) override {
    finish_previous(end.gaps);
    array_.finish();
  }

 private:
  void finish_previous(const Gaps& after) {
    gaps_.append(after);
    if (previous_.is_null()) return;
    add_gaps(previous_, "gaps_until_next", std::exchange(gaps_, {}));
    array_.add(previous_);
  }

  JsonArrayPrinter array_;
  Json previous_;
  Gaps gaps_;
};

void print_gaps(const Gaps& gaps) {
  for (const UnwatchedSpan& span : gaps.unwatched()) {
    fmt::print("gap: {} was not watched from {:.6f}s to {:.6f}s: {}\n", printable(span.watch),
               seconds_at(span.begin_ns), seconds_at(span.end_ns), printable(span.reason));
  }
  for (const uint64_t epoch : gaps.stopped_epochs()) {
    fmt::print("gap: the recording was stopped between states {} and {}, and saw no changes there\n", epoch - 1, epoch);
  }
}

void print_entry(const HistoryEntry& entry, HistoryWriterPrinter& writers) {
  const int digits = entry.source == HistoryEntry::Source::kState ? 3 : 6;
  fmt::print("epoch {}  {:.{}f}s  ", entry.epoch, seconds_at(entry.time_ns), digits);
  if (!entry.at_safepoint) fmt::print("(not at a safepoint)  ");
  if (entry.cause() == HistoryEntry::Cause::kGone) {
    return fmt::print("{}gone: {}\n", entry.field.empty() ? "" : printable(entry.field) + " ",
                      printable(entry.attribution.reason));
  }
  fmt::print("{}{}{}{}", entry.field.empty() ? "" : printable(entry.field) + " = ",
             entry.event == HistoryEntry::Event::kGone ? "gone" : full_text(entry.value, "  "),
             entry.old_value ? "  (was " + brief_text(*entry.old_value) + ")" : "",
             entry.evidence == analysis::Evidence::kExact ? "" : "  (matched across a collection)");
  writers.print(entry);
  if (entry.cause() == HistoryEntry::Cause::kUnknown) print_rerun(entry.rerun, "    ");
}

class HistoryAsText final : public HistoryPrinter {
 public:
  explicit HistoryAsText(size_t frames_shown) : writers_(frames_shown) {}

  void add(const Gaps& before, const HistoryEntry& entry) override {
    print_gaps(before);
    print_entry(entry, writers_);
  }

  void finish(const analysis::HistoryEnd& end) override {
    print_gaps(end.gaps);
    writers_.finish();
    print_advice(end.advice);
  }

 private:
  HistoryWriterPrinter writers_;
};

}  // namespace

std::unique_ptr<HistoryPrinter> HistoryPrinter::create(Style style, size_t frames_shown) {
  if (style == Style::kJson) return std::make_unique<HistoryAsJson>();
  return std::make_unique<HistoryAsText>(frames_shown);
}

void print_first_holding(const analysis::FirstHolding& found, Style style, size_t frames_shown) {
  if (style == Style::kJson) {
    Json item = found.entry ? entry_json(*found.entry) : Json{{"epoch", nullptr}, {"value", nullptr}};
    add_gaps(item, "gaps_before", found.gaps);
    return print_json(item);
  }
  print_gaps(found.gaps);
  if (found.may_have_held_unseen()) fmt::print("It may have held unseen in a gap.\n");
  if (!found.entry) return fmt::print("It holds in no recorded state.\n");
  HistoryWriterPrinter writers(frames_shown);
  print_entry(*found.entry, writers);
  writers.finish();
  print_advice(found.advice);
}

}  // namespace heapreel::report
