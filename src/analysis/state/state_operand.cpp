#include "analysis/state/state_operand.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

namespace heapreel::analysis {
namespace {

using format::IndexEntry;
using format::Recording;

constexpr double kSecondsPerDay = 86400;

std::optional<double> parse_seconds(std::string_view text) {
  const auto seconds = parse_whole<double>(text, std::chars_format::fixed);
  return seconds && *seconds >= 0 && std::isfinite(*seconds) ? seconds : std::nullopt;
}

std::optional<double> parse_time_of_day(std::string_view text) {
  const size_t first = text.find(':');
  const size_t second = text.find(':', first + 1);
  if (first == std::string_view::npos) return std::nullopt;
  const auto hours = parse_whole<unsigned>(text.substr(0, first));
  const auto minutes = parse_whole<unsigned>(text.substr(first + 1, second - first - 1));
  const auto seconds = second == std::string_view::npos ? 0.0 : parse_seconds(text.substr(second + 1));
  if (!hours || !minutes || !seconds || *hours > 23 || *minutes > 59 || *seconds >= 60) return std::nullopt;
  return *hours * 3600 + *minutes * 60 + *seconds;
}

double seconds_of(const IndexEntry& entry) {
  return static_cast<double>(entry.time_ns) / 1e9;
}

// The newest state that is not after the time. `epochs` prints milliseconds, so those name their own state.
uint64_t state_at(const Recording& recording, double seconds) {
  const auto epochs = recording.epochs();
  const auto after = std::partition_point(
      epochs.begin(), epochs.end(), [&](const IndexEntry& entry) { return seconds_of(entry) <= seconds + 0.0005; });
  return (after == epochs.begin() ? after : after - 1)->epoch;
}

// In the recording machine's time zone, on the last day of the recording that had that time.
uint64_t state_at_time_of_day(const Recording& recording, double time_of_day, const std::string& text) {
  const format::Run& run = recording.run();
  const double start = static_cast<double>(run.start_unix_ns) / 1e9 + static_cast<double>(run.utc_offset_s);
  const double first = start + seconds_of(recording.epochs().front());
  const double last = start + seconds_of(recording.epochs().back());
  const double wanted = std::floor((last + 1 - time_of_day) / kSecondsPerDay) * kSecondsPerDay + time_of_day;
  if (wanted < std::floor(first)) {
    const auto clock = [](double time) {
      const auto seconds = static_cast<int64_t>(std::fmod(time, kSecondsPerDay));
      return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    };
    throw Error(
        fmt::format("{} has no state at {}: it runs from {} to {}", recording.path(), text, clock(first), clock(last)));
  }
  return state_at(recording, wanted - start);
}

// A name that was used more than once means its last use.
uint64_t state_at_mark(const Recording& recording, const std::string& name) {
  constexpr size_t kNamesShown = 12;
  std::vector<std::string> others;
  const auto epochs = recording.epochs();
  for (auto entry = epochs.rbegin(); entry != epochs.rend(); ++entry) {
    for (const std::string& mark : recording.marks(entry->epoch)) {
      if (mark == name) return entry->epoch;
      if (others.size() < kNamesShown && std::count(others.begin(), others.end(), mark) == 0) others.push_back(mark);
    }
  }
  throw Error(fmt::format("{} has no mark '{}': {}{}", recording.path(), name,
                          others.empty() ? "it has no marks at all" : "its latest marks are ",
                          fmt::join(others.rbegin(), others.rend(), ", ")));
}

uint64_t state_at_collection(const Recording& recording, format::Cause side, std::string_view text) {
  const uint64_t number = parse_number(text, "collection number");
  const uint64_t count = side == format::Cause::kBeforeGc ? number - 1 : number;
  for (const IndexEntry& entry : recording.epochs()) {
    if (entry.cause == side && entry.collections == count) return entry.epoch;
  }
  throw Error(fmt::format("{} has no state at {}:{}: {}", recording.path(), name_of(side), number,
                          recording.run().at_gc ? fmt::format("it saw {} collections, numbered from 1",
                                                              recording.epochs().back().collections)
                                                : "record with --at-gc to get those"));
}

}  // namespace

StateOperand StateOperand::split(const std::string& operand) {
  const auto exists = [](const std::string& name) { return access(name.c_str(), F_OK) == 0; };
  if (exists(operand)) return {operand, ""};
  size_t at = operand.rfind('@');
  for (size_t next = at; next != std::string::npos && next > 0; next = operand.rfind('@', next - 1)) {
    at = next;
    if (exists(operand.substr(0, at))) break;
  }
  if (at == std::string::npos || at == 0) return {operand, ""};
  return {operand.substr(0, at), operand.substr(at + 1)};
}

uint64_t resolve_time(const Recording& recording, const std::string& time) {
  if (recording.epochs().empty()) throw Error(recording.path() + " holds no finished epoch");
  if (time.empty() || time == "last") return recording.epochs().back().epoch;
  if (time == "first") return recording.epochs().front().epoch;
  const std::string argument = time.substr(time.find(':') + 1);
  if (time.starts_with("mark:")) return state_at_mark(recording, argument);
  if (time.starts_with("before-gc:")) return state_at_collection(recording, format::Cause::kBeforeGc, argument);
  if (time.starts_with("after-gc:")) return state_at_collection(recording, format::Cause::kAfterGc, argument);
  if (const auto epoch = parse_whole<uint64_t>(time)) return recording.entry(*epoch).epoch;
  if (const auto time_of_day = parse_time_of_day(time)) return state_at_time_of_day(recording, *time_of_day, time);
  if (const auto seconds = time.ends_with('s') ? parse_seconds(time.substr(0, time.size() - 1)) : std::nullopt) {
    const double end = seconds_of(recording.epochs().back());
    if (*seconds <= end + 1) return state_at(recording, *seconds);
    throw Error(fmt::format("{} has no state at {}: it ends at {:.3f}s", recording.path(), time, end));
  }
  throw Error("bad time '@" + time +
              "': give an epoch as in @12, or @first, @last, @mark:NAME, @12.5s, @14:02:11, @before-gc:7, @after-gc:7");
}

}  // namespace heapreel::analysis
