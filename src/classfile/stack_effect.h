#pragma once

#include "classfile/constant_pool.h"
#include "classfile/instruction.h"

namespace heapreel::classfile {

// In slots of the operand stack.
struct StackEffect {
  uint32_t pops = 0;
  uint32_t pushes = 0;
};

// `type` is the first letter of a descriptor.
constexpr uint32_t slots_of(char type) {
  if (type == 'V') return 0;
  return type == 'J' || type == 'D' ? 2 : 1;
}

StackEffect stack_effect(const Instruction& instruction, const ConstantPool& pool);

}  // namespace heapreel::classfile
