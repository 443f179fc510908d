#pragma once

// The instructions that a watch can run on a copy: each writes at most 64 bytes, through its ModRM operand, and changes
// nothing else but general registers and flags. Safe in the handler.

#include <algorithm>
#include <initializer_list>

#include "preload/x86/instruction.h"

namespace heapreel::preload {

struct StoreOpcode {
  // What ModRM.reg holds.
  enum class Source : uint8_t { kOpcode, kByteRegister, kRegister, kVector };
  Source source{};
  uint8_t immediate_size = 0;
};

inline std::optional<StoreOpcode> store_opcode_of(const Instruction::Encoding& encoding) {
  using Source = StoreOpcode::Source;
  const uint8_t opcode = encoding.opcode;
  const auto among = [&](std::initializer_list<int> opcodes) { return std::ranges::count(opcodes, opcode) != 0; };
  const auto general = [&] { return StoreOpcode{opcode % 2 == 0 ? Source::kByteRegister : Source::kRegister}; };
  const uint8_t extension = encoding.reg % 8;

  if (encoding.map == 0 && !encoding.vex) {
    if ((opcode < 0x38 && opcode % 8 < 2) || among({0x86, 0x87, 0x88, 0x89})) return general();
    if (among({0x80, 0x83, 0xc0, 0xc1, 0xc6})) return StoreOpcode{Source::kOpcode, 1};
    if (among({0x81, 0xc7})) return StoreOpcode{Source::kOpcode, static_cast<uint8_t>(encoding.word_size == 2 ? 2 : 4)};
    if (among({0xd0, 0xd1, 0xd2, 0xd3}) || (among({0xfe, 0xff}) && extension < 2) ||
        (among({0xf6, 0xf7}) && extension / 2 == 1)) {
      return StoreOpcode{Source::kOpcode};
    }
  } else if (encoding.map == 1) {
    // Without a prefix the last three are MMX.
    if (among({0x11, 0x13, 0x17, 0x29, 0x2b, 0xd6}) || (among({0x7e, 0x7f, 0xe7}) && encoding.has_simd_prefix) ||
        (opcode == 0x91 && encoding.vex)) {
      return StoreOpcode{Source::kVector};
    }
    if (encoding.vex) return std::nullopt;
    if (among({0xb0, 0xb1, 0xc0, 0xc1})) return general();
    if (among({0xa5, 0xab, 0xad, 0xb3, 0xbb, 0xc3})) return StoreOpcode{Source::kRegister};
    if (among({0xa4, 0xac})) return StoreOpcode{Source::kRegister, 1};
    if (opcode == 0xba) return StoreOpcode{Source::kOpcode, 1};
    if (opcode >> 4 == 9 || (opcode == 0xc7 && extension == 1)) return StoreOpcode{Source::kOpcode};
  } else if (encoding.map == 2) {
    if (!encoding.vex) return opcode == 0xf1 ? std::optional(general()) : std::nullopt;
    const bool narrows = opcode >= 0x10 && opcode <= 0x35 && opcode % 16 <= 5;
    if (narrows || among({0x2e, 0x2f, 0x63, 0x8a, 0x8b, 0x8e})) return StoreOpcode{Source::kVector};
  } else if (encoding.map == 3 && among({0x14, 0x15, 0x16, 0x17, 0x19, 0x1b, 0x1d, 0x39, 0x3b})) {
    return StoreOpcode{Source::kVector, 1};
  }
  return std::nullopt;
}

}  // namespace heapreel::preload
