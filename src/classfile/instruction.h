#pragma once

#include <optional>
#include <vector>

#include "classfile/big_endian.h"
#include "classfile/opcodes.h"

namespace heapreel::classfile {

struct Jump {
  uint32_t position = 0;  // Of its distance, within the instruction.
  uint32_t width = 0;     // Of its distance, in bytes.
  int64_t target = 0;     // Not checked.
};

struct LocalAccess {
  bool is_store = false;
  uint32_t local = 0;
  uint32_t slots = 0;
};

// The bytes after a switch's opcode that align its table.
constexpr uint32_t switch_padding(uint32_t bci) {
  return 3 - bci % 4;
}

class Instruction {
 public:
  // Borrows `code`. Throws Error if the instruction is unknown or cut short.
  Instruction(std::string_view code, uint32_t bci);

  uint32_t bci() const { return bci_; }
  uint32_t next() const { return bci_ + bytes_.size(); }
  std::string_view bytes() const { return bytes_; }
  uint8_t opcode() const { return bytes_[0]; }
  // For one that names a constant: its index.
  uint16_t constant() const { return opcode() == kLdc ? Cursor(bytes_, 1).u1() : Cursor(bytes_, 1).u2(); }

  bool is_switch() const { return opcode() == kTableswitch || opcode() == kLookupswitch; }
  // A jsr counts as doing so.
  bool falls_through() const;
  // In the order of their positions.
  std::vector<Jump> jumps() const;
  // For a load or a store of a local.
  std::optional<LocalAccess> local_access() const;

 private:
  uint32_t bci_;
  std::string_view bytes_;
};

template <class Visit>
void for_each_instruction(std::string_view code, const Visit& visit) {
  for (uint32_t bci = 0; bci < code.size();) {
    const Instruction instruction(code, bci);
    visit(instruction);
    bci = instruction.next();
  }
}

}  // namespace heapreel::classfile
