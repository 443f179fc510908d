#pragma once

// What toString() gives for the values of java.time. Nothing if the fields make no such value.

#include "hotspot/objects/jdk_object.h"

namespace heapreel::hotspot {

std::optional<std::string> instant_text(const JdkObject& instant);
std::optional<std::string> duration_text(const JdkObject& duration);
std::optional<std::string> period_text(const JdkObject& period);
std::optional<std::string> local_date_text(const JdkObject& date);
std::optional<std::string> local_time_text(const JdkObject& time);
std::optional<std::string> local_date_time_text(const JdkObject& moment);
std::optional<std::string> offset_time_text(const JdkObject& time);
std::optional<std::string> offset_date_time_text(const JdkObject& moment);
std::optional<std::string> zoned_date_time_text(const JdkObject& moment);
std::optional<std::string> zone_text(const JdkObject& zone);
std::optional<std::string> year_text(const JdkObject& year);
std::optional<std::string> year_month_text(const JdkObject& month);
std::optional<std::string> month_day_text(const JdkObject& day);
// A java.util.Date as its Instant, since its own text drops the milliseconds and depends on the default time zone.
std::optional<std::string> date_text(const JdkObject& date);

}  // namespace heapreel::hotspot
