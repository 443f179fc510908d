#include "report/info_report.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "protocol/recorder_options.h"
#include "report/json.h"
#include "report/time_units.h"
#include "report/trace_view.h"

namespace heapreel::report {
namespace {

using format::Ending;

std::string start_time(const format::Run& run) {
  const int64_t offset_minutes = run.utc_offset_s / 60 % 1440;
  const auto local = static_cast<time_t>(run.start_unix_ns / 1'000'000'000) + offset_minutes * 60;
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}{}{:02}:{:02}", fmt::gmtime(local), offset_minutes < 0 ? '-' : '+',
                     std::abs(offset_minutes) / 60, std::abs(offset_minutes) % 60);
}

std::string how_it_ended(const Ending& ending) {
  switch (ending.kind) {
    case Ending::Kind::kNeverStarted:
      return "never started: the recorder began paused, and got no 'heapreel start'";
    case Ending::Kind::kRunning:
      return "not yet: it is still being recorded";
    case Ending::Kind::kStoppedByCommand:
      return "stopped by 'heapreel stop'";
    case Ending::Kind::kFailed:
      return "early, as the recording stopped: " + printable(ending.reason);
    case Ending::Kind::kExit:
      return "with the JVM's exit";
    case Ending::Kind::kOutOfMemory:
      return "with the JVM out of memory";
    case Ending::Kind::kCrash:
      return "with a crash of the JVM";
    case Ending::Kind::kKilled:
      break;
  }
  return "early: the JVM was killed, or this is a copy that was made while it ran";
}

Json watches_json(const std::vector<analysis::WatchSummary>& watches) {
  Json list = Json::array();
  for (const analysis::WatchSummary& watch : watches) {
    list.push_back({{"path", watch.path},
                    {"resolved", watch.resolved},
                    {"stores", watch.stores},
                    {"gaps", watch.gaps},
                    {"reason", watch.reason.empty() ? Json() : Json(watch.reason)}});
  }
  return list;
}

std::string with_noun(uint64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string watch_summary_text(const analysis::WatchSummary& watch) {
  const std::string gaps = watch.gaps == 0 ? "" : ", " + with_noun(watch.gaps, "gap");
  return printable(fmt::format("{}: {}{}", watch.path,
                               watch.resolved ? with_noun(watch.stores, "store") + gaps : "never resolved",
                               watch.reason.empty() ? "" : " (" + watch.reason + ")"));
}

using RuleKind = format::MarkRule::Kind;

Json mark_rules_json(const std::vector<analysis::MarkRuleSummary>& rules) {
  Json all = {
      {"mark_on_throw", Json::array()}, {"mark_at", Json::array()}, {"tests", nullptr}, {"skipped_uncaught_marks", 0}};
  for (const analysis::MarkRuleSummary& rule : rules) {
    const auto entry = [&](const char* key) {
      return Json{{key, rule.text}, {"matched", rule.has_matched}, {"skipped_marks", rule.skipped}};
    };
    if (rule.kind == RuleKind::kThrow) all["mark_on_throw"].push_back(entry("class"));
    if (rule.kind == RuleKind::kEntry) all["mark_at"].push_back(entry("method"));
    if (rule.kind == RuleKind::kTests)
      all["tests"] = {{"matched", rule.has_matched}, {"skipped_class_states", rule.skipped}};
    if (rule.kind == RuleKind::kUncaught) all["skipped_uncaught_marks"] = rule.skipped;
  }
  return all;
}

std::string mark_rule_text(const analysis::MarkRuleSummary& rule) {
  const bool is_for_tests = rule.kind == RuleKind::kTests;
  std::string subject = rule.kind == RuleKind::kThrow   ? "on a throw of " + rule.text
                        : rule.kind == RuleKind::kEntry ? "at " + rule.text
                        : is_for_tests                  ? "around tests"
                                                        : "on uncaught exceptions";
  if (!rule.has_matched) return subject + (is_for_tests ? ": neither JUnit nor TestNG ran" : ": matched nothing");
  if (rule.skipped == 0) return subject;
  return fmt::format("{}, with {} skipped to keep to the rate", subject,
                     with_noun(rule.skipped, is_for_tests ? "class-init state" : "mark"));
}

Json info_json(const analysis::RecordingSummary& summary) {
  const format::Run& run = summary.run;
  Json info = {{"epochs", summary.kept_epochs},
               {"complete", summary.complete},
               {"live", summary.live},
               {"ended", name_of(summary.ending.kind)},
               {"ended_reason", summary.ending.reason.empty() ? Json() : Json(summary.ending.reason)},
               {"last_at_safepoint", summary.last_at_safepoint},
               {"out_of_memory_epoch", summary.out_of_memory_epoch ? Json(*summary.out_of_memory_epoch) : Json()},
               {"gaps", summary.gaps},
               {"dropped_epochs", summary.dropped_epochs},
               {"jdk", run.jdk},
               {"collector", name_of(run.collector)},
               {"stored_bytes", summary.stored_bytes},
               {"format_version", summary.format_version},
               {"pid", run.pid},
               {"command", summary.command},
               {"started", start_time(run)},
               {"duration_s", in_seconds(summary.duration_ns)},
               {"collections", summary.collections},
               {"seen_collections", summary.seen_collections},
               {"heap_start", to_string(run.heap.begin)},
               {"heap_bytes", run.heap.size()},
               {"compressed_oops", summary.compressed_oops},
               {"interval_s", in_seconds(run.interval_ns)},
               {"exact", run.exact},
               {"self_check", run.self_check},
               {"attached", run.attached},
               {"allocations", summary.has_allocation_samples},
               {"at_gc", run.at_gc},
               {"overhead", run.overhead_ppm != 0 ? Json(run.overhead_ppm / 1e6) : Json()},
               {"put_off_epochs", summary.put_off_epochs},
               {"put_off_s", in_seconds(summary.put_off_ns)},
               {"coarsened_epochs", summary.coarsened_epochs},
               {"unlogged_pages", summary.unlogged_pages},
               {"watches", watches_json(summary.watches)},
               {"trapped_stores", summary.trapped_stores}};
  info.update(trace_json(summary.trace));
  info.update(mark_rules_json(summary.mark_rules));
  return info;
}

std::string command_text(const analysis::RecordingSummary& summary) {
  return fmt::format("{}", fmt::join(summary.command, " "));
}

std::string ending_text(const analysis::RecordingSummary& summary) {
  return how_it_ended(summary.ending) + (summary.last_at_safepoint ? "" : "; the last state is not at a safepoint");
}

// Of the epochs that are kept.
std::string events_text(const analysis::RecordingSummary& summary) {
  return ", with " + with_noun(summary.seen_collections, "collection") +
         (summary.gaps == 0 ? "" : " and " + with_noun(summary.gaps, "gap") + " in which nothing was recorded");
}

std::string given_up_text(const analysis::RecordingSummary& summary) {
  if (summary.put_off_epochs == 0 && summary.coarsened_epochs == 0) return "nothing";
  return fmt::format("{} lengthened, by {:.1f} s in all; {} coarsened, with {} opened unlogged",
                     with_noun(summary.put_off_epochs, "epoch"), in_seconds(summary.put_off_ns),
                     summary.coarsened_epochs, with_noun(summary.unlogged_pages, "page"));
}

std::string jvm_text(const format::Run& run) {
  return fmt::format("JDK {}, {}, {} heap", run.jdk, name_of(run.collector), byte_size(run.heap.size()));
}

}  // namespace

void print_info(const analysis::RecordingSummary& summary, Style style) {
  if (style == Style::kJson) return print_json(info_json(summary));
  const format::Run& run = summary.run;
  fmt::print("command    {}\n", printable(command_text(summary)));
  fmt::print("started    {} {} pid {}\n", start_time(run), run.attached ? "by attaching to" : "as", run.pid);
  fmt::print("ended      {}\n", ending_text(summary));
  if (summary.out_of_memory_epoch) {
    fmt::print("oom        the heap was full at epoch {}, which is @mark:oom\n", *summary.out_of_memory_epoch);
  }
  fmt::print("jvm        {} at {}\n", printable(jvm_text(run)), to_string(run.heap.begin));
  fmt::print("options    --interval {}s{}{}{}{}{}\n", in_seconds(run.interval_ns),
             run.overhead_ppm != 0 ? " --overhead " + protocol::overhead_text(run.overhead_ppm) : "",
             run.exact ? " --exact" : "", run.self_check ? " --self-check" : "", run.at_gc ? " --at-gc" : "",
             summary.has_allocation_samples ? " --allocations" : "");
  if (run.overhead_ppm != 0) fmt::print("gave up    {}\n", given_up_text(summary));
  for (const analysis::WatchSummary& watch : summary.watches) fmt::print("watch      {}\n", watch_summary_text(watch));
  if (summary.trapped_stores != 0) {
    fmt::print("trapped    {} stores in all to the pages of watched slots and their links\n", summary.trapped_stores);
  }
  print_trace_summary(summary.trace);
  for (const auto& rule : summary.mark_rules) fmt::print("mark       {}\n", printable(mark_rule_text(rule)));
  fmt::print("epochs     {} over {:.1f} s{}\n", summary.all_epochs(), in_seconds(summary.duration_ns),
             summary.dropped_epochs == 0 ? events_text(summary) : "");
  if (summary.dropped_epochs != 0) {
    fmt::print("kept       the last {}, from epoch {} at {:.1f} s{}; --max-size dropped the others\n",
               summary.kept_epochs, summary.dropped_epochs, in_seconds(summary.first_kept_ns), events_text(summary));
  }
  fmt::print("stored     {}, format version {}\n", byte_size(summary.stored_bytes), summary.format_version);
}

std::vector<std::pair<std::string, std::string>> main_facts(const analysis::RecordingSummary& summary) {
  std::vector<std::pair<std::string, std::string>> facts = {{"Command", command_text(summary)},
                                                            {"JVM", jvm_text(summary.run)},
                                                            {"Started", start_time(summary.run)},
                                                            {"Ended", ending_text(summary)}};
  if (!summary.trace.patterns.empty()) facts.emplace_back("Traced", trace_in_line(summary.trace));
  return facts;
}

}  // namespace heapreel::report
