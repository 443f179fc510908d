#pragma once

// JaCoCo measures coverage with stores of its own, which are not the program's.

#include "classfile/constant_pool.h"
#include "classfile/instruction.h"

namespace heapreel::classfile {

// The method that JaCoCo adds to a class, to fetch its array of flags.
inline constexpr std::string_view kJacocoInit = "$jacocoInit";

// Recognises `flags[N] = true`, where the local `flags` holds JaCoCo's array. Another agent may have put code before
// it.
class JacocoFilter {
 public:
  explicit JacocoFilter(const ConstantPool& pool) : pool_(pool) {}

  // Must be shown every instruction, in order. Throws Error.
  bool is_coverage_store(const Instruction& instruction);

 private:
  enum class Seen : uint8_t { kNothing, kFetch, kArray, kIndex, kTrue };

  const ConstantPool& pool_;
  std::optional<uint32_t> flags_local_;
  Seen seen_ = Seen::kNothing;
};

}  // namespace heapreel::classfile
