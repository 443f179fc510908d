#pragma once

// What toString() gives for big numbers and UUIDs. Nothing if the fields make no such value.

#include "hotspot/objects/jdk_object.h"

namespace heapreel::hotspot {

std::optional<std::string> big_integer_text(const JdkObject& number);
std::optional<std::string> big_decimal_text(const JdkObject& number);
std::optional<std::string> uuid_text(const JdkObject& uuid);

}  // namespace heapreel::hotspot
