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

bool JacocoFilter::is_coverage_store(const Instruction& instruction) {
  const Seen before = std::exchange(seen_, Seen::kNothing);
  const uint8_t opcode = instruction.opcode();
  const std::optional<LocalAccess> access = instruction.local_access();
  if (fetches_flags(instruction, pool_) || (before == Seen::kFetch && opcode == kCheckcast)) {
    seen_ = Seen::kFetch;
  } else if (access && access->is_store) {
    if (access->local == flags_local_) flags_local_.reset();
    if (before == Seen::kFetch) flags_local_ = access->local;
  } else if (access && access->local == flags_local_) {
    seen_ = Seen::kArray;
  } else if (before == Seen::kArray && opcode >= kIconst0 && opcode <= kLdcW) {
    seen_ = Seen::kIndex;
  } else if (before == Seen::kIndex && opcode == kIconst1) {
    seen_ = Seen::kTrue;
  }
  return before == Seen::kTrue && opcode == kBastore;
}

}  // namespace heapreel::classfile
