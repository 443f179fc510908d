#pragma once

// Kinds of bytecode, with the private forms that HotSpot rewrites them to.

#include <cstdint>

namespace heapreel::hotspot {

inline constexpr uint8_t kPutStatic = 179;
inline constexpr uint8_t kInvokeSpecial = 183;
inline constexpr uint8_t kNew = 187;
inline constexpr uint8_t kThrow = 191;

constexpr bool puts_instance_field(uint8_t opcode) {
  return opcode == 181 || (opcode >= 211 && opcode <= 219) || opcode == 235;
}

constexpr bool stores_element(uint8_t opcode) {
  return opcode >= 79 && opcode <= 86;
}

// Allocation and locking.
constexpr bool writes_header(uint8_t opcode) {
  return (opcode >= kNew && opcode <= 189) || opcode == 194 || opcode == 195;
}

constexpr bool calls_virtual(uint8_t opcode) {
  return opcode == 182 || opcode == 227;
}

constexpr bool calls_fixed_method(uint8_t opcode) {
  return opcode == kInvokeSpecial || opcode == 184;
}

constexpr bool is_call(uint8_t opcode) {
  return (opcode >= 182 && opcode <= 186) || opcode == 227 || opcode == 233;
}

}  // namespace heapreel::hotspot
