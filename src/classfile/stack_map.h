#pragma once

#include "classfile/code_layout.h"

namespace heapreel::classfile {

// The body of a StackMapTable attribute, with its offsets moved. Throws Error.
std::string moved_stack_map(std::string_view body, const CodeLayout& layout);

}  // namespace heapreel::classfile
