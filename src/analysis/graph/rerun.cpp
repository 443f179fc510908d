#include "analysis/graph/rerun.h"

#include <algorithm>
#include <utility>

#include "protocol/trace_pattern.h"

namespace heapreel::analysis {
namespace {

constexpr uint64_t kNsPerMs = 1'000'000;

bool can_be_watched(const std::string& path) {
  if (path.empty()) return false;
  try {
    protocol::WatchPath::parse(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// The JDK writes its volatile fields through Unsafe, which only a watch sees. Spun classes get no probes.
bool can_be_traced(const hotspot::FieldInfo* field) {
  if (field == nullptr || field->is_static() || field->injected) return false;
  const std::string& class_name = field->declarer->name;
  if ((field->is_volatile() && protocol::is_jdk_class(class_name)) || class_name.find("$$Lambda") != std::string::npos)
    return false;
  try {
    return protocol::TracePattern::parse(class_name + "." + field->name).takes_field_of(class_name);
  } catch (const Error&) {
    return false;
  }
}

std::string shorter_interval(const format::Run* run) {
  constexpr uint64_t kWithoutClockMs = 100;
  constexpr uint64_t kDivisor = 10;
  const bool has_clock = run != nullptr && run->interval_ns != 0;
  return std::to_string(has_clock ? std::max<uint64_t>(run->interval_ns / kDivisor / kNsPerMs, 1) : kWithoutClockMs) +
         "ms";
}

std::string_view advice_for(Obstacle obstacle, const format::Run* run) {
  switch (obstacle) {
    case Obstacle::kNoChange:
      return "";
    case Obstacle::kUnprobed:
      return "A trace sees only bytecodes. A watch sees every store, and 'heapreel info' lists code with no probes.";
    case Obstacle::kStopped:
      return "No store is logged while the recording is stopped. Keep it running while the suspect code does.";
    case Obstacle::kWatchGap:
      return "The watch missed a store. The gap in its history says why; a shorter --interval keeps its log from "
             "filling.";
    case Obstacle::kCollector:
      return "No watch sees what changes in a collector's pause. --at-gc keeps the states on both sides of each.";
    case Obstacle::kValueCutOff:
      return "A watch logs only the start of a long value. Its history lists each store, and a shorter --interval or "
             "Reel.mark() keeps the whole value in more states.";
    case Obstacle::kNotLogged:
      break;
  }
  if (run == nullptr) return "A core has no writers. To log them, run the program under 'heapreel record'.";
  return run->exact
             ? "Only the first store to a page in an epoch is logged. To catch more, record with --watch, with a "
               "shorter --interval, or call Reel.mark() just before the suspect code."
             : "Only the first store to a page in an epoch is logged. To catch more, record with --watch, with "
               "--exact and a shorter --interval, or call Reel.mark() just before the suspect code.";
}

}  // namespace

Rerun choose_rerun(const State& state, const std::string& path, Obstacle obstacle, const hotspot::FieldInfo* field) {
  const format::Run* run = state.timeline() ? &state.timeline()->recording().run() : nullptr;
  Rerun rerun{.advice = advice_for(obstacle, run)};
  const auto add = [&](std::initializer_list<std::string> words) { rerun.options.insert(rerun.options.end(), words); };
  const bool is_watch_trouble = obstacle == Obstacle::kWatchGap || obstacle == Obstacle::kValueCutOff;
  if (can_be_traced(field) && !is_watch_trouble && obstacle != Obstacle::kUnprobed &&
      obstacle != Obstacle::kCollector) {
    rerun.trace = field->declarer->name + "." + field->name;
  }
  const bool has_path = can_be_watched(path);
  if (!has_path && !rerun.trace.empty()) {
    add({"--trace", std::exchange(rerun.trace, "")});
    return rerun;
  }
  if (has_path) add({"--watch", path});
  if (obstacle == Obstacle::kCollector) {
    add({"--at-gc"});
  } else if (has_path && is_watch_trouble) {
    add({"--interval", shorter_interval(run)});
  } else if (!has_path && obstacle != Obstacle::kNoChange) {
    add({"--exact", "--interval", shorter_interval(run)});
  }
  return rerun;
}

void RerunAdvice::add(const Rerun& rerun) {
  constexpr size_t kMaxLogs = 8;
  if (!rerun.advice.empty() && std::ranges::count(general, rerun.advice) == 0) general.push_back(rerun.advice);
  if (!rerun.is_one_log() || logs.size() == kMaxLogs) return;
  const std::vector<std::string> log =
      rerun.trace.empty() ? rerun.options : std::vector<std::string>{"--trace", rerun.trace};
  if (std::ranges::count(logs, log) == 0) logs.push_back(log);
}

}  // namespace heapreel::analysis
