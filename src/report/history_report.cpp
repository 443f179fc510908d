#include "report/history_report.h"

#include <fmt/format.h>

#include <set>

#include "report/history_json.h"
#include "report/rerun_view.h"
#include "report/shell_word.h"
#include "report/value_json.h"
#include "report/value_text.h"
#include "report/writer_counts_report.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::Gaps;
using analysis::HistoryEntry;
using analysis::UnwatchedSpan;

constexpr const char* kNeverHolds = "It holds in no recorded state.";

double seconds_at(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

// An entry carries the gaps that follow it, and the first one also those before it.
class HistoryAsJson final : public HistoryPrinter {
 public:
  void add(const Gaps& before, const HistoryEntry& entry, std::string_view path) override {
    finish_previous(before);
    previous_ = is_empty_ ? "[\n  " : ",\n  ";
    is_empty_ = false;
    writer_.open(previous_, entry, path);
  }

  void finish(const analysis::HistoryEnd& end) override {
    finish_previous(end.gaps);
    fmt::print("{}]\n", is_empty_ ? "[" : "\n");
  }

 private:
  void finish_previous(const Gaps& after) {
    gaps_.append(after);
    if (is_empty_) return;
    EntryJsonWriter::close(previous_, "gaps_until_next", std::exchange(gaps_, {}));
    fmt::print("{}", previous_);
  }

  EntryJsonWriter writer_;
  bool is_empty_ = true;
  std::string previous_;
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

// What the entry is about, as in "Order@0x7f3a10020 total". Empty if that goes without saying.
std::string subject_text(const HistoryEntry& entry, std::string_view path) {
  std::string text = printable(entry.instance ? entry.instance->class_name : path);
  if (const auto& instance = entry.instance) {
    text += fmt::format("@{:#x}", (instance->address ? instance->address : entry.owner).value);
    if (!instance->address) text += " (in no state)";
    if (instance->address && instance->epoch != entry.epoch) text += fmt::format(" (in state {})", instance->epoch);
  }
  if (!text.empty() && !entry.field.empty()) text += ' ';
  return text + printable(entry.field);
}

const char* evidence_note(const HistoryEntry& entry) {
  if (entry.evidence == analysis::Evidence::kExact) return "";
  const bool is_unmatched = entry.instance && entry.event == HistoryEntry::Event::kFirstSeen;
  return is_unmatched ? "  (new, or not matched across a collection)" : "  (matched across a collection)";
}

void print_entry(const HistoryEntry& entry, std::string_view path, HistoryWriterPrinter& writers) {
  const int digits = entry.source == HistoryEntry::Source::kState ? 3 : 6;
  fmt::print("epoch {}  {:.{}f}s  {}", entry.epoch, seconds_at(entry.time_ns), digits,
             entry.at_safepoint ? "" : "(not at a safepoint)  ");
  const std::string subject = subject_text(entry, path);
  if (entry.cause() == HistoryEntry::Cause::kGone) {
    return fmt::print("{}{}gone: {}\n", subject, subject.empty() ? "" : " ", printable(entry.attribution.reason));
  }
  fmt::print("{}{}{}{}{}", subject, subject.empty() ? "" : " = ",
             entry.event == HistoryEntry::Event::kGone ? "gone" : full_text(entry.value, "  "),
             entry.old_value ? "  (was " + brief_text(*entry.old_value) + ")" : "", evidence_note(entry));
  writers.print(entry);
  if (entry.order_uncertain) fmt::print("    order uncertain: another thread stored to it at nearly the same time\n");
}

// Once for a run of stores to one object.
class LinkDoubts {
 public:
  void print(const HistoryEntry& entry) {
    if (!entry.link_uncertain || !told_.emplace(entry.epoch, entry.owner).second) return;
    std::erase_if(told_, [&](const auto& each) { return each.first != entry.epoch; });
    fmt::print("    link uncertain: the path led to this object for only a part of epoch {}\n", entry.epoch);
  }

 private:
  std::set<std::pair<uint64_t, Address>> told_;
};

// The instances of a class all have the same rerun, so it is shown once, at the end.
class SharedReruns {
 public:
  void add(const HistoryEntry& entry) {
    if (entry.instance && !entry.rerun.options.empty()) options_.insert(entry.rerun.options);
  }

  void print() const {
    std::string text;
    for (const std::vector<std::string>& each : options_) text += " " + options_text({each});
    if (!text.empty()) fmt::print("\nTo catch the unknown writers, record with{}\n", text);
  }

 private:
  std::set<std::vector<std::string>> options_;
};

class HistoryAsText final : public HistoryPrinter {
 public:
  explicit HistoryAsText(const Options& options) : are_answers_(options.are_answers), writers_(options.frames_shown) {}

  void add(const Gaps& before, const HistoryEntry& entry, std::string_view path) override {
    is_empty_ = false;
    print_gaps(before);
    print_entry(entry, path, writers_);
    link_doubts_.print(entry);
    if (entry.cause() == HistoryEntry::Cause::kUnknown && !entry.instance) print_rerun(entry.rerun, "    ");
    reruns_.add(entry);
  }

  void finish(const analysis::HistoryEnd& end) override {
    print_gaps(end.gaps);
    if (is_empty_) fmt::print("{}\n", are_answers_ ? kNeverHolds : "No recorded state has an instance.");
    writers_.finish();
    print_advice(end.advice);
    reruns_.print();
  }

 private:
  bool are_answers_;
  bool is_empty_ = true;
  HistoryWriterPrinter writers_;
  LinkDoubts link_doubts_;
  SharedReruns reruns_;
};

class HistoryByWriter final : public HistoryPrinter {
 public:
  explicit HistoryByWriter(const Options& options) : options_(options) {}

  void add(const Gaps& before, const HistoryEntry& entry, std::string_view /*path*/) override {
    gaps_.append(before);
    reruns_.add(entry);
    if (options_.are_answers || entry.attribution.writer || entry.cause() == HistoryEntry::Cause::kUnknown)
      counts_.add(entry);
  }

  void finish(const analysis::HistoryEnd& end) override {
    gaps_.append(end.gaps);
    if (options_.style == Style::kText) print_gaps(gaps_);
    print_writer_counts(counts_.rows(), options_.style);
    if (options_.style == Style::kJson) return;
    print_advice(end.advice);
    reruns_.print();
  }

 private:
  Options options_;
  Gaps gaps_;
  analysis::WriterCounts counts_;
  SharedReruns reruns_;
};

void print_way_to(const HistoryEntry::Instance& instance, const std::string& recording) {
  if (!instance.address) return;
  const std::string state = shell_word(fmt::format("{}@{}", recording, instance.epoch));
  fmt::print("\n");
  if (!instance.path.empty()) fmt::print("In state {} the object is {}\n", instance.epoch, printable(instance.path));
  fmt::print("To see it: heapreel get {} {}\n", printable(state), to_string(instance.address));
}

}  // namespace

std::unique_ptr<HistoryPrinter> HistoryPrinter::create(const Options& options) {
  if (options.by_writer) return std::make_unique<HistoryByWriter>(options);
  if (options.style == Style::kJson) return std::make_unique<HistoryAsJson>();
  return std::make_unique<HistoryAsText>(options);
}

void print_first_holding(const analysis::FirstHolding& found, const std::string& recording, Style style,
                         size_t frames_shown) {
  if (style == Style::kJson) {
    std::string item;
    if (found.entry) {
      EntryJsonWriter().open(item, *found.entry, "");
    } else {
      item = R"({"epoch":null,"value":null)";
      if (found.of_instances) item += R"(,"owner":null,"certainty":null,"writer":null)";
    }
    EntryJsonWriter::close(item, "gaps_before", found.gaps);
    Json document = Json::parse(item);
    if (found.other) document["other_value"] = to_json(*found.other)["value"];
    return print_json(document);
  }
  print_gaps(found.gaps);
  if (found.may_have_held_unseen()) fmt::print("It may have held unseen in a gap.\n");
  if (!found.entry) {
    fmt::print("{}\n", kNeverHolds);
    if (!found.untraced_field.empty())
      fmt::print("To check every store in between, record with {}\n",
                 options_text({{"--trace", found.untraced_field}}));
    return;
  }
  HistoryWriterPrinter writers(frames_shown);
  print_entry(*found.entry, "", writers);
  if (found.other) fmt::print("    {} = {}\n", printable(found.other->label), brief_text(*found.other));
  LinkDoubts().print(*found.entry);
  if (found.entry->cause() == HistoryEntry::Cause::kUnknown) print_rerun(found.entry->rerun, "    ");
  if (found.entry->instance) print_way_to(*found.entry->instance, recording);
  writers.finish();
  print_advice(found.advice);
}

}  // namespace heapreel::report
