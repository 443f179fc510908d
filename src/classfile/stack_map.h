#pragma once

#include "classfile/code_layout.h"

namespace heapreel::classfile {

// The body of a StackMapTable attribute, with its offsets moved. Throws Error.
std::string moved_stack_map(std::string_view body, const CodeLayout& layout);

// Whether every frame still has a type for each of the first `wanted` locals. The method starts with `arguments` of
// them, where a long or a double counts as one. Throws Error.
bool keeps_locals(std::string_view body, uint32_t arguments, uint32_t wanted);

}  // namespace heapreel::classfile
