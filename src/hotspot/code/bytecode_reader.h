#pragma once

#include "base/function_ref.h"
#include "hotspot/code/bytecodes.h"
#include "memory/memory.h"

namespace heapreel::hotspot {

// Steps through one method's bytecodes as the VM keeps them. Safe in the handler.
class BytecodeReader {
 public:
  BytecodeReader(const memory::Memory& memory, AddressRange code) : memory_(memory), code_(code) {}

  int32_t size() const { return static_cast<int32_t>(code_.size()); }
  uint8_t opcode(int32_t bci) const { return memory_.load_or_zero<uint8_t>(code_.begin + bci); }
  // Always past `bci`.
  int32_t next(int32_t bci) const;

  bool has_jumps() const;
  // Whether a bytecode outside `first` to `last` jumps to one of them other than the first.
  bool has_jump_into(int32_t first, int32_t last) const;
  // The last target of a jump that is not after `bci`, or 0.
  int32_t block_start(int32_t bci) const;
  // Whether this is the constructor's call in a `throw new`.
  bool builds_exception(int32_t bci) const;
  // The first and the last bytecode of the innermost loop that has both.
  std::optional<std::pair<int32_t, int32_t>> loop_around(int32_t first, int32_t last) const;

 private:
  struct SwitchTable {
    int32_t default_at = 0;
    int32_t cases = 0;
    int32_t stride = 0;
  };

  int32_t number_at(int32_t position) const;
  SwitchTable switch_table(int32_t bci) const;
  void for_each_jump(FunctionRef<void(int32_t from, int32_t to)> visit) const;

  const memory::Memory& memory_;
  AddressRange code_;
};

}  // namespace heapreel::hotspot
