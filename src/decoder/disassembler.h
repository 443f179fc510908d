#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "format/records.h"

struct cs_insn;

namespace heapreel::decoder {

struct GeneralRegister {
  format::Register number{};
  uint8_t size = 0;
  bool high_byte = false;  // ah, ch, dh or bh.
};

struct VectorRegister {
  uint8_t number = 0;
  uint8_t size = 0;
};

struct Immediate {
  uint64_t value = 0;
};

struct MemoryOperand {
  std::optional<format::Register> base;
  std::optional<format::Register> index;
  uint64_t scale = 1;
  uint64_t displacement = 0;  // Includes the pc if the operand is relative to it.
  uint8_t size = 0;
  bool computable = true;  // False if the address needs more than the general registers, such as a segment's base.
};

// std::monostate stands for any other register.
using Operand = std::variant<std::monostate, GeneralRegister, VectorRegister, Immediate, MemoryOperand>;

struct Instruction {
  std::string text;
  std::string_view name;          // The mnemonic without prefixes.
  std::vector<Operand> operands;  // In Intel order.
  uint8_t word_size = 4;          // What the prefixes make of an integer operand that is wider than a byte.
  bool repeated = false;
  bool masked = false;  // By an AVX-512 mask register.
};

// Capstone, with its quirks and the differences between its versions kept inside.
class Disassembler {
 public:
  Disassembler();
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  // The first instruction in `code`.
  std::optional<Instruction> disassemble(format::Bytes code, Address pc);

 private:
  size_t handle_ = 0;
  cs_insn* decoded_ = nullptr;
};

}  // namespace heapreel::decoder
