#pragma once

#include "format/compilation_records.h"
#include "hotspot/code/bytecode_reader.h"
#include "hotspot/value.h"

namespace heapreel::hotspot {

// Follows constants through the operand stack of straight-line code, so that `flag = true` can be told from
// `flag = false`, and `a[0] = x` from `a[1] = x`. Whatever it has not seen pushed is unknown. Safe in the handler.
class OperandStack {
 public:
  struct Operand {
    format::KnownValue known{};
    int64_t constant = 0;
    std::optional<Type> element_type;  // If it is known to be an array.
  };

  // 0 is the top. A long or a double fills two slots alike.
  Operand at(int depth) const { return depth < size_ ? slots_[size_ - 1 - depth] : Operand(); }

  void forget() { size_ = 0; }
  void pop(int slots) { size_ = slots < size_ ? size_ - slots : 0; }
  void push(int slots, Operand operand);

  // For a bytecode whose effect does not depend on the constant pool. After any other, all is forgotten.
  void run(const BytecodeReader& code, int32_t bci);

 private:
  void duplicate(int slots, int beneath);

  std::array<Operand, 32> slots_;
  int size_ = 0;
};

}  // namespace heapreel::hotspot
