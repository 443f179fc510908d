#pragma once

#include <cstdint>
#include <span>

#include "base/function_ref.h"

namespace heapreel::hotspot {

// Steps through a copy of one method's bytecodes as the VM keeps them. Bytes past the end read as 0. Safe in the
// handler.
class BytecodeReader {
 public:
  explicit BytecodeReader(std::span<const uint8_t> code) : code_(code) {}

  int32_t size() const { return static_cast<int32_t>(code_.size()); }
  uint8_t byte(int32_t position) const { return position < size() ? code_[position] : 0; }
  // The operand of the bytecode at `bci`, in the class file's byte order.
  int16_t short_operand(int32_t bci) const { return static_cast<int16_t>(byte(bci + 1) << 8 | byte(bci + 2)); }
  // Always past `bci`.
  int32_t next(int32_t bci) const;

  // Both give only places within the method. The second gives what can run after one bytecode, but for handlers.
  void for_each_jump_target(FunctionRef<void(int32_t bci)> visit) const;
  void for_each_successor(int32_t bci, FunctionRef<void(int32_t bci)> visit) const;

 private:
  struct SwitchTable {
    int32_t default_at = 0;
    int32_t cases = 0;
    int32_t stride = 0;
  };

  void visit_targets(int32_t bci, FunctionRef<void(int32_t bci)> visit) const;
  int32_t number_at(int32_t position) const;
  SwitchTable switch_table(int32_t bci) const;

  std::span<const uint8_t> code_;
};

}  // namespace heapreel::hotspot
