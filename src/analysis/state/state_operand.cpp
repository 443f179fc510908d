#include "analysis/state/state_operand.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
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

// As in "12.5s", "1500ms" or "1h2m30s".
std::optional<double> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 4> kUnits = {
      {{"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 1e-3}}};
  constexpr std::string_view kDigits = "0123456789.";
  std::optional<double> total;
  for (const auto& [unit, unit_seconds] : kUnits) {
    const size_t unit_at = std::min(text.find_first_not_of(kDigits), text.size());
    const size_t end = std::min(text.find_first_of(kDigits, unit_at), text.size());
    const auto count = parse_seconds(text.substr(0, unit_at));
    if (!count || text.substr(unit_at, end - unit_at) != unit) continue;
    total = total.value_or(0) + *count * unit_seconds;
    text.remove_prefix(end);
  }
  return text.empty() ? total : std::nullopt;
}

// As in "2026-03-01T14:02:11+01:00", to seconds since 1970. With no zone it is in the recording machine's.
std::optional<double> parse_date_and_time(const std::string& text, const format::Run& run) {
  tm date{};
  const char* const rest = strptime(text.c_str(), "%Y-%m-%d", &date);
  if (rest == nullptr || (*rest != 'T' && *rest != ' ')) return std::nullopt;
  const std::string_view clock(rest + 1, std::strcspn(rest + 1, "Z+-"));
  const auto time_of_day = parse_time_of_day(clock);
  tm zone{.tm_gmtoff = run.utc_offset_s};
  const char* const end = *clock.end() == '\0' ? clock.end() : strptime(clock.end(), "%z", &zone);
  if (!time_of_day || end == nullptr || *end != '\0') return std::nullopt;
  return static_cast<double>(timegm(&date) - zone.tm_gmtoff) + *time_of_day;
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

uint64_t state_at_date(const Recording& recording, double unix_seconds, const std::string& text) {
  const double seconds = unix_seconds - static_cast<double>(recording.run().start_unix_ns) / 1e9;
  const double early = seconds_of(recording.epochs().front()) - seconds;
  const double late = seconds - seconds_of(recording.epochs().back());
  // `info` prints whole seconds, and state 0 takes a moment.
  if (late <= 1 && (early < 1 || (recording.epochs().front().epoch == 0 && seconds > -1)))
    return state_at(recording, seconds);
  throw Error(fmt::format("{} has no state at {}: that is {:.0f}s {}", recording.path(), text, std::max(early, late),
                          late > 0 ? "after its last" : "before its first"));
}

// A name that was used more than once means its last use, and NAME#3 its third.
uint64_t state_at_mark(const Recording& recording, const std::string& name) {
  constexpr size_t kNamesShown = 12;
  const size_t hash = name.rfind('#');
  const bool is_numbered = hash != std::string::npos && parse_whole<int64_t>(name.substr(hash + 1));
  const std::string stem = name.substr(0, hash);
  std::vector<uint64_t> uses_of_stem;
  std::vector<std::string> others;
  const auto epochs = recording.epochs();
  for (auto entry = epochs.rbegin(); entry != epochs.rend(); ++entry) {
    for (const std::string& mark : recording.marks(entry->epoch)) {
      if (mark == name) return entry->epoch;
      if (is_numbered && mark == stem) uses_of_stem.push_back(entry->epoch);
      if (others.size() < kNamesShown && std::count(others.begin(), others.end(), mark) == 0) others.push_back(mark);
    }
  }
  const uint64_t number = parse_whole<uint64_t>(name.substr(hash + 1)).value_or(0);
  if (number >= 1 && number <= uses_of_stem.size()) return uses_of_stem[uses_of_stem.size() - number];
  if (!uses_of_stem.empty()) {
    throw Error(fmt::format("{} has no mark '{}': it has {} called '{}', numbered from 1", recording.path(), name,
                            uses_of_stem.size(), stem));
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
  if (const auto date = parse_date_and_time(time, recording.run())) return state_at_date(recording, *date, time);
  if (const auto seconds = parse_duration(time)) {
    const double end = seconds_of(recording.epochs().back());
    if (*seconds <= end + 1) return state_at(recording, *seconds);
    throw Error(fmt::format("{} has no state at {}: it ends at {:.3f}s", recording.path(), time, end));
  }
  throw Error("bad time '@" + time +
              "': give an epoch as in @12, or @first, @last, @mark:NAME, @mark:NAME#3, @12.5s, @1m30s, @14:02:11, "
              "@2026-03-01T14:02:11, @before-gc:7, @after-gc:7");
}

}  // namespace heapreel::analysis
