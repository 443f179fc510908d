#include "classfile/jacoco.h"

#include <utility>

namespace heapreel::classfile {
namespace {

bool fetches_flags(const Instruction& instruction, const ConstantPool& pool) {
  if (instruction.opcode() == kInvokestatic) return pool.name_and_type(instruction.constant()).name == kJacocoInit;
  return (instruction.opcode() == kLdc || instruction.opcode() == kLdcW) &&
         pool.tag(instruction.constant()) == Tag::kDynamic &&
         pool.name_and_type(instruction.constant()).name == "$jacocoData";
}

}  // namespace

JacocoFilter::JacocoFilter(std::string_view bytecodes, const ConstantPool& pool) {
  Instruction instruction(bytecodes, 0);
  if (!fetches_flags(instruction, pool)) return;
  instruction = Instruction(bytecodes, instruction.next());
  if (instruction.opcode() == kCheckcast) instruction = Instruction(bytecodes, instruction.next());
  const std::optional<LocalAccess> access = instruction.local_access();
  if (access && access->is_store) flags_local_ = access->local;
}

bool JacocoFilter::advance(const Instruction& instruction, uint32_t flags_local) {
  const Seen before = std::exchange(seen_, Seen::kNothing);
  const uint8_t opcode = instruction.opcode();
  const std::optional<LocalAccess> access = instruction.local_access();
  if (access && !access->is_store && access->local == flags_local) {
    seen_ = Seen::kArray;
  } else if (before == Seen::kArray && opcode >= kIconst0 && opcode <= kLdcW) {
    seen_ = Seen::kIndex;
  } else if (before == Seen::kIndex && opcode == kIconst1) {
    seen_ = Seen::kTrue;
  }
  return before == Seen::kTrue && opcode == kBastore;
}

}  // namespace heapreel::classfile
