#pragma once

// JaCoCo measures coverage with stores of its own, which are not the program's.

#include "classfile/constant_pool.h"
#include "classfile/instruction.h"

namespace heapreel::classfile {

// The method that JaCoCo adds to a class, to fetch its array of flags.
inline constexpr std::string_view kJacocoInit = "$jacocoInit";

// Recognises `flags[N] = true`, where the method's first act was to put JaCoCo's array in the local `flags`.
class JacocoFilter {
 public:
  // Throws Error.
  JacocoFilter(std::string_view bytecodes, const ConstantPool& pool);

  // Must be shown every instruction, in order.
  bool is_coverage_store(const Instruction& instruction) { return flags_local_ && advance(instruction, *flags_local_); }

 private:
  enum class Seen : uint8_t { kNothing, kArray, kIndex, kTrue };

  bool advance(const Instruction& instruction, uint32_t flags_local);

  std::optional<uint32_t> flags_local_;
  Seen seen_ = Seen::kNothing;
};

}  // namespace heapreel::classfile
