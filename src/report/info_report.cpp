#include "report/recording_report.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "analysis/history/watch_log.h"
#include "base/hex.h"
#include "format/read/ending_reader.h"
#include "format/write/recording_directory.h"
#include "report/json.h"

namespace heapreel::report {
namespace {

using format::Ending;
using format::IndexEntry;

double milliseconds(uint64_t ns) {
  return static_cast<double>(ns) / 1e6;
}

double seconds(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

std::vector<std::string> arguments_of(const format::Run& run) {
  std::vector<std::string> arguments;
  for (format::Bytes rest = run.command; !rest.empty();) {
    arguments.emplace_back(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), arguments.back().size() + 1));
  }
  return arguments;
}

std::string start_time(const format::Run& run) {
  const int64_t offset_minutes = run.utc_offset_s / 60 % 1440;
  const auto local = static_cast<time_t>(run.start_unix_ns / 1'000'000'000) + offset_minutes * 60;
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}{}{:02}:{:02}", fmt::gmtime(local), offset_minutes < 0 ? '-' : '+',
                     std::abs(offset_minutes) / 60, std::abs(offset_minutes) % 60);
}

std::string describe(const Ending& ending) {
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

bool is_live(const format::Recording& recording) {
  return !recording.complete() && format::inspect_directory(recording.path()) == format::DirectoryState::kLiveRecording;
}

std::optional<uint64_t> last_out_of_memory(std::span<const IndexEntry> epochs) {
  const auto found = std::find_if(epochs.rbegin(), epochs.rend(),
                                  [](const IndexEntry& entry) { return entry.cause == format::Cause::kOutOfMemory; });
  return found == epochs.rend() ? std::nullopt : std::optional(found->epoch);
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

std::string describe(const analysis::WatchSummary& watch) {
  const auto counted = [](uint64_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const std::string gaps = watch.gaps == 0 ? "" : ", " + counted(watch.gaps, "gap");
  return printable(fmt::format("{}: {}{}", watch.path,
                               watch.resolved ? counted(watch.stores, "store") + gaps : "never resolved",
                               watch.reason.empty() ? "" : " (" + watch.reason + ")"));
}

Json epoch_json(const IndexEntry& entry, const std::vector<std::string>& marks) {
  Json item;
  item["epoch"] = entry.epoch;
  item["time_s"] = seconds(entry.time_ns);
  item["cause"] = name_of(entry.cause);
  item["marks"] = marks;
  item["coarsened"] = entry.has(IndexEntry::kCoarsened);
  item["after_gap"] = entry.has(format::IndexEntry::kAfterGap);
  item["at_safepoint"] = !entry.has(format::IndexEntry::kOutsideSafepoint);
  for (const auto& [key, ns] : {std::pair("pause_ms", entry.pause_ns),
                                {"fault_ms", entry.fault_ns},
                                {"walk_ms", entry.walk_ns},
                                {"tracking_ms", entry.tracking_ns},
                                {"child_cpu_ms", entry.child_cpu_ns}}) {
    item[key] = milliseconds(ns);
  }
  for (const auto& [key, count] : {std::pair<const char*, uint64_t>("used_bytes", entry.used_bytes),
                                   {"used_pages", entry.used_pages},
                                   {"dirty_pages", entry.dirty_pages},
                                   {"stored_pages", entry.stored_pages},
                                   {"stored_bytes", entry.stored_bytes()},
                                   {"first_touches", entry.first_touches},
                                   {"program_faults", entry.program_faults},
                                   {"collector_faults", entry.collector_faults},
                                   {"collections", entry.collections},
                                   {"lost_cuts", entry.lost_cuts}}) {
    item[key] = count;
  }
  return item;
}

}  // namespace

void print_info(const format::Recording& recording, Style style) {
  const format::Run& run = recording.run();
  const auto epochs = recording.epochs();
  const double duration = epochs.empty() ? 0 : seconds(epochs.back().time_ns);
  const uint32_t collections = epochs.empty() ? 0 : epochs.back().collections;
  const bool live = is_live(recording);
  const Ending ending = read_ending(recording, live);
  const bool at_safepoint = epochs.empty() || !epochs.back().has(format::IndexEntry::kOutsideSafepoint);
  const auto gaps = std::count_if(epochs.begin(), epochs.end(),
                                  [](const IndexEntry& entry) { return entry.has(format::IndexEntry::kAfterGap); });
  const uint64_t dropped = epochs.empty() ? 0 : epochs.front().epoch;
  const std::optional<uint64_t> out_of_memory = last_out_of_memory(epochs);
  const std::vector<analysis::WatchSummary> watches = analysis::summarize_watches(recording);
  uint64_t trapped = 0;
  for (const IndexEntry& entry : epochs) trapped += entry.trapped_stores;
  if (style == Style::kJson) {
    return print_json({{"epochs", epochs.size()},
                       {"complete", recording.complete()},
                       {"live", live},
                       {"ended", name_of(ending.kind)},
                       {"ended_reason", ending.reason.empty() ? Json() : Json(ending.reason)},
                       {"last_at_safepoint", at_safepoint},
                       {"out_of_memory_epoch", out_of_memory ? Json(*out_of_memory) : Json()},
                       {"gaps", gaps},
                       {"dropped_epochs", dropped},
                       {"jdk", run.jdk},
                       {"collector", name_of(run.collector)},
                       {"stored_bytes", recording.stored_bytes()},
                       {"format_version", recording.format_version()},
                       {"pid", run.pid},
                       {"command", arguments_of(run)},
                       {"started", start_time(run)},
                       {"duration_s", duration},
                       {"collections", collections},
                       {"heap_start", to_string(run.heap.begin)},
                       {"heap_bytes", run.heap.size()},
                       {"compressed_oops", recording.object_layout().compressed_oops},
                       {"interval_s", seconds(run.interval_ns)},
                       {"exact", run.exact},
                       {"self_check", run.self_check},
                       {"at_gc", run.at_gc},
                       {"watches", watches_json(watches)},
                       {"trapped_stores", trapped}});
  }
  fmt::print("command    {}\n", printable(fmt::format("{}", fmt::join(arguments_of(run), " "))));
  fmt::print("started    {} as pid {}\n", start_time(run), run.pid);
  fmt::print("ended      {}{}\n", describe(ending), at_safepoint ? "" : "; the last state is not at a safepoint");
  if (out_of_memory) fmt::print("oom        the heap was full at epoch {}, which is @mark:oom\n", *out_of_memory);
  fmt::print("jvm        JDK {}, {}, {} heap at {}\n", printable(run.jdk), name_of(run.collector),
             byte_size(run.heap.size()), to_string(run.heap.begin));
  fmt::print("options    --interval {}s{}{}{}\n", seconds(run.interval_ns), run.exact ? " --exact" : "",
             run.self_check ? " --self-check" : "", run.at_gc ? " --at-gc" : "");
  for (const analysis::WatchSummary& watch : watches) fmt::print("watch      {}\n", describe(watch));
  if (trapped != 0) fmt::print("trapped    {} stores in all to the pages of watched slots and their links\n", trapped);
  fmt::print("epochs     {} over {:.1f} s, with {} collections{}\n", dropped + epochs.size(), duration, collections,
             gaps == 0 ? "" : fmt::format(", {} of them standing for a gap", gaps));
  if (dropped != 0) {
    fmt::print("kept       the last {}, from epoch {} at {:.1f} s; --max-size dropped the others\n", epochs.size(),
               dropped, seconds(epochs.front().time_ns));
  }
  fmt::print("stored     {}, format version {}\n", byte_size(recording.stored_bytes()), recording.format_version());
}

std::vector<std::pair<std::string, std::string>> main_facts(const format::Recording& recording) {
  const format::Run& run = recording.run();
  return {{"Command", fmt::format("{}", fmt::join(arguments_of(run), " "))},
          {"JVM", fmt::format("JDK {}, {}, {} heap", run.jdk, name_of(run.collector), byte_size(run.heap.size()))},
          {"Started", start_time(run)},
          {"Ended", describe(read_ending(recording, is_live(recording)))}};
}

void print_epochs(const format::Recording& recording, Style style) {
  Json list = Json::array();
  Table table(
      {">epoch", ">time s", ">pause ms", ">used", ">dirty pages", ">first touches", ">stored", ">gcs", "cut by"});
  for (const IndexEntry& entry : recording.epochs()) {
    const std::vector<std::string> marks = recording.marks(entry.epoch);
    if (style == Style::kJson) {
      list.push_back(epoch_json(entry, marks));
      continue;
    }
    std::string cause = name_of(entry.cause);
    for (const std::string& mark : marks) cause += " \"" + printable(mark) + "\"";
    if (entry.has(IndexEntry::kCoarsened)) cause += " (coarsened)";
    if (entry.has(format::IndexEntry::kAfterGap)) cause += " (after a gap)";
    if (entry.has(format::IndexEntry::kOutsideSafepoint)) cause += " (not at a safepoint)";
    if (entry.lost_cuts > 0) cause += fmt::format(" (after {} lost)", entry.lost_cuts);
    table.add({fmt::to_string(entry.epoch), fmt::format("{:.3f}", seconds(entry.time_ns)),
               fmt::format("{:.1f}", milliseconds(entry.pause_ns)), byte_size(entry.used_bytes),
               fmt::to_string(entry.dirty_pages), fmt::to_string(entry.first_touches), byte_size(entry.stored_bytes()),
               fmt::to_string(entry.collections), cause});
  }
  style == Style::kJson ? print_json(list) : table.print();
}

void print_bytes(Address address, std::string_view bytes, Style style) {
  if (style == Style::kJson) return print_json({{"address", to_string(address)}, {"hex", to_hex(bytes)}});
  constexpr size_t kBytesPerLine = 16;
  for (size_t offset = 0; offset < bytes.size(); offset += kBytesPerLine) {
    std::string digits;
    std::string characters;
    for (const char byte : bytes.substr(offset, kBytesPerLine)) {
      digits += to_hex({&byte, 1}) + (characters.size() == 7 ? "  " : " ");
      characters += byte >= ' ' && byte <= '~' ? byte : '.';
    }
    fmt::print("{}  {:<49} |{}|\n", to_string(address + offset), digits, characters);
  }
}

}  // namespace heapreel::report
