#include "hotspot/objects/time_texts.h"

#include <fmt/format.h>

#include <chrono>

namespace heapreel::hotspot {
namespace {

using MaybeText = std::optional<std::string>;

constexpr int64_t kNanosPerSecond = 1'000'000'000;

bool is_within(int64_t number, int64_t low, int64_t high) {
  return number >= low && number <= high;
}

// Rounds down, so that the remainder is never negative.
std::pair<int64_t, int64_t> floor_divide(int64_t number, int64_t divisor) {
  const int64_t remainder = number % divisor;
  return remainder < 0 ? std::pair(number / divisor - 1, remainder + divisor) : std::pair(number / divisor, remainder);
}

MaybeText joined(const MaybeText& first, std::string_view between, const MaybeText& second) {
  return first && second ? MaybeText(fmt::format("{}{}{}", *first, between, *second)) : std::nullopt;
}

std::string padded_year(int64_t year) {
  return year < 0 ? fmt::format("{:05}", year) : fmt::format("{:04}", year);
}

std::string iso_date(int64_t year, int64_t month, int64_t day) {
  return fmt::format("{}{}-{:02}-{:02}", year > 9999 ? "+" : "", padded_year(year), month, day);
}

// In groups of three digits, as few as will do.
std::string second_fraction(int64_t nanos) {
  std::string text = nanos == 0 ? "" : fmt::format(".{:09}", nanos);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

std::string iso_instant(int64_t seconds, int64_t nanos) {
  // std::chrono's years end at 32,767, and the calendar repeats every 400.
  constexpr int64_t kDaysPer400Years = 146'097;
  const auto [days, second_of_day] = floor_divide(seconds, 86'400);
  const auto [cycles, day_of_cycle] = floor_divide(days, kDaysPer400Years);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day_of_cycle))};
  const std::chrono::hh_mm_ss time{std::chrono::seconds(second_of_day)};
  return fmt::format("{}T{:02}:{:02}:{:02}{}Z",
                     iso_date(int{date.year()} + cycles * 400, unsigned{date.month()}, unsigned{date.day()}),
                     time.hours().count(), time.minutes().count(), time.seconds().count(), second_fraction(nanos));
}

std::string amount(int64_t number, char unit) {
  return number == 0 ? "" : fmt::format("{}{}", number, unit);
}

}  // namespace

MaybeText instant_text(const JdkObject& instant) {
  const int64_t nanos = instant.integer("nanos");
  if (!is_within(nanos, 0, kNanosPerSecond - 1)) return std::nullopt;
  return iso_instant(instant.integer("seconds"), nanos);
}

MaybeText date_text(const JdkObject& date) {
  // After a setter such as setYear(), the time is in a calendar's fields until something asks for it.
  const JdkObject calendar = date.field("cdate");
  if (calendar.address() && (!calendar || date.reader().integer_field(calendar.object(), "normalized") == 0)) {
    return std::nullopt;
  }
  const auto [seconds, millis] = floor_divide(date.integer("fastTime"), 1000);
  return iso_instant(seconds, millis * 1'000'000);
}

MaybeText duration_text(const JdkObject& duration) {
  int64_t seconds = duration.integer("seconds");
  int64_t nanos = duration.integer("nanos");
  if (!is_within(nanos, 0, kNanosPerSecond - 1)) return std::nullopt;
  // The nanoseconds count upwards from the second below. JDK 8 leaves it at that for whole minutes.
  const bool counts_down = seconds < 0 && nanos > 0 && (seconds % 60 != 0 || duration.reader().layout().jdk_major > 8);
  if (counts_down) {
    ++seconds;
    nanos = kNanosPerSecond - nanos;
  }
  const std::string text = "PT" + amount(seconds / 3600, 'H') + amount(seconds / 60 % 60, 'M');
  if (seconds % 60 == 0 && nanos == 0 && seconds != 0) return text;
  std::string fraction = second_fraction(nanos);
  while (fraction.ends_with('0')) fraction.pop_back();
  return fmt::format("{}{}{}{}S", text, counts_down && seconds % 60 == 0 ? "-" : "", seconds % 60, fraction);
}

MaybeText period_text(const JdkObject& period) {
  const std::string text = amount(period.integer("years"), 'Y') + amount(period.integer("months"), 'M') +
                           amount(period.integer("days"), 'D');
  return "P" + (text.empty() ? "0D" : text);
}

MaybeText local_date_text(const JdkObject& date) {
  const int64_t month = date.integer("month");
  const int64_t day = date.integer("day");
  if (!is_within(month, 1, 12) || !is_within(day, 1, 31)) return std::nullopt;
  return iso_date(date.integer("year"), month, day);
}

MaybeText local_time_text(const JdkObject& time) {
  const int64_t hour = time.integer("hour");
  const int64_t minute = time.integer("minute");
  const int64_t second = time.integer("second");
  const int64_t nanos = time.integer("nano");
  if (!time.slot("hour") || !is_within(hour, 0, 23) || !is_within(minute, 0, 59) || !is_within(second, 0, 59) ||
      !is_within(nanos, 0, kNanosPerSecond - 1)) {
    return std::nullopt;
  }
  if (second == 0 && nanos == 0) return fmt::format("{:02}:{:02}", hour, minute);
  return fmt::format("{:02}:{:02}:{:02}{}", hour, minute, second, second_fraction(nanos));
}

MaybeText local_date_time_text(const JdkObject& moment) {
  return joined(local_date_text(moment.field("date")), "T", local_time_text(moment.field("time")));
}

MaybeText zone_text(const JdkObject& zone) {
  constexpr size_t kMaxIdLength = 256;
  const JdkObject id = zone.field("id");
  const MaybeText text = id ? zone.reader().text(id.object(), kMaxIdLength) : std::nullopt;
  return text && text->size() < kMaxIdLength ? text : std::nullopt;
}

MaybeText offset_time_text(const JdkObject& time) {
  return joined(local_time_text(time.field("time")), "", zone_text(time.field("offset")));
}

MaybeText offset_date_time_text(const JdkObject& moment) {
  return joined(local_date_time_text(moment.field("dateTime")), "", zone_text(moment.field("offset")));
}

MaybeText zoned_date_time_text(const JdkObject& moment) {
  if (moment.value("zone") == moment.value("offset")) return offset_date_time_text(moment);
  return joined(joined(offset_date_time_text(moment), "[", zone_text(moment.field("zone"))), "]", "");
}

MaybeText year_text(const JdkObject& year) {
  return fmt::to_string(year.integer("year"));
}

MaybeText year_month_text(const JdkObject& month) {
  if (!is_within(month.integer("month"), 1, 12)) return std::nullopt;
  return fmt::format("{}-{:02}", padded_year(month.integer("year")), month.integer("month"));
}

MaybeText month_day_text(const JdkObject& day) {
  if (!is_within(day.integer("month"), 1, 12) || !is_within(day.integer("day"), 1, 31)) return std::nullopt;
  return fmt::format("--{:02}-{:02}", day.integer("month"), day.integer("day"));
}

}  // namespace heapreel::hotspot
