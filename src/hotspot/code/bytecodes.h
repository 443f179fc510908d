#pragma once

// Kinds of bytecode, with the private forms that HotSpot rewrites them to.

#include <array>
#include <cstdint>

#include "hotspot/value.h"

namespace heapreel::hotspot {

inline constexpr uint8_t kGetStatic = 178;
inline constexpr uint8_t kPutStatic = 179;
inline constexpr uint8_t kInvokeSpecial = 183;
inline constexpr uint8_t kInvokeStatic = 184;
inline constexpr uint8_t kInvokeDynamic = 186;
inline constexpr uint8_t kMonitorEnter = 194;
inline constexpr uint8_t kMonitorExit = 195;
inline constexpr uint8_t kInvokeHandle = 233;

constexpr bool gets_instance_field(uint8_t opcode) {
  return opcode == 180 || (opcode >= 203 && opcode <= 210) || opcode == 234;
}

constexpr bool puts_instance_field(uint8_t opcode) {
  return opcode == 181 || (opcode >= 211 && opcode <= 219) || opcode == 235;
}

constexpr bool stores_element(uint8_t opcode) {
  return opcode >= 79 && opcode <= 86;
}

// For a bytecode that stores an element. That of a byte serves for a boolean too.
constexpr Type element_type(uint8_t opcode) {
  using enum Type;
  return std::array{kInt, kLong, kFloat, kDouble, kReference, kByte, kChar, kShort}[opcode - 79];
}

constexpr bool allocates(uint8_t opcode) {
  return (opcode >= 187 && opcode <= 189) || opcode == 197;
}

constexpr bool returns(uint8_t opcode) {
  return (opcode >= 172 && opcode <= 177) || opcode == 232;
}

constexpr bool calls_virtual(uint8_t opcode) {
  return opcode == 182 || opcode == 227;
}

constexpr bool calls_fixed_method(uint8_t opcode) {
  return opcode == kInvokeSpecial || opcode == kInvokeStatic;
}

constexpr bool is_call(uint8_t opcode) {
  return (opcode >= 182 && opcode <= kInvokeDynamic) || opcode == 227 || opcode == kInvokeHandle;
}

}  // namespace heapreel::hotspot
