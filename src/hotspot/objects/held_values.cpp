#include "hotspot/objects/held_values.h"

namespace heapreel::hotspot {

std::optional<Value> optional_value(const JdkObject& optional) {
  const Value value = optional.value("value");
  return value.address() ? std::optional(value) : std::nullopt;
}

std::optional<Value> optional_primitive(const JdkObject& optional) {
  return optional.integer("isPresent") != 0 ? std::optional(optional.value("value")) : std::nullopt;
}

std::optional<Value> atomic_value(const JdkObject& atomic) {
  return atomic.value("value");
}

std::optional<Value> atomic_boolean(const JdkObject& atomic) {
  return Value{Type::kBoolean, atomic.integer("value") != 0 ? 1U : 0U};
}

std::optional<Value> long_adder_sum(const JdkObject& adder) {
  uint64_t sum = adder.value("base").bits;
  const JdkObject cells = adder.field("cells");
  for (uint32_t index = 0; index < cells.length(); ++index) sum += cells.at(index).value("value").bits;
  return Value{Type::kLong, sum};
}

std::optional<Value> double_adder_sum(const JdkObject& adder) {
  auto sum = std::bit_cast<double>(adder.value("base").bits);
  const JdkObject cells = adder.field("cells");
  for (uint32_t index = 0; index < cells.length(); ++index) {
    if (const JdkObject cell = cells.at(index)) sum += std::bit_cast<double>(cell.value("value").bits);
  }
  return Value{Type::kDouble, std::bit_cast<uint64_t>(sum)};
}

}  // namespace heapreel::hotspot
