#pragma once

// How the JDK's holders keep their one value. Each gives nothing if its holder is empty.

#include "hotspot/objects/jdk_object.h"

namespace heapreel::hotspot {

std::optional<Value> optional_value(const JdkObject& optional);
std::optional<Value> optional_primitive(const JdkObject& optional);
std::optional<Value> atomic_value(const JdkObject& atomic);
std::optional<Value> atomic_boolean(const JdkObject& atomic);
std::optional<Value> long_adder_sum(const JdkObject& adder);
std::optional<Value> double_adder_sum(const JdkObject& adder);

}  // namespace heapreel::hotspot
