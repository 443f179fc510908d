#pragma once

#include <optional>

#include "decoder/disassembler.h"

namespace heapreel::decoder {

enum class Operation : uint8_t {
  kMove,
  kMoveSwapped,
  kSetIf,
  kAdd,
  kAddWithCarry,
  kSubtract,
  kSubtractWithBorrow,
  kIncrement,
  kDecrement,
  kNegate,
  kAnd,
  kOr,
  kXor,
  kNot,
  kShiftLeft,
  kShiftRight,
  kShiftRightSigned,
  kCompareAndSet,
  kCompareAndSetPair,
  kVectorLane,
  kFillString,
  kCopyString,
  kOpaque,  // The place is known, but not the value.
};

// How an instruction writes to memory.
struct StoreForm {
  Operation operation{};
  MemoryOperand target;
  uint8_t width = 0;  // Of one element, for a string instruction.
  Operand source;
  // For kVectorLane: which `width` bytes of the source. For kSetIf: the condition, numbered as in the opcode.
  uint8_t selector = 0;
};

// None unless the instruction is known to write every byte of one range. Capstone's access flags miss many stores and
// give masked ones their full width, so this goes by a list of instructions instead.
std::optional<StoreForm> store_form_of(const Instruction& instruction);

}  // namespace heapreel::decoder
