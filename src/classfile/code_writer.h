#pragma once

#include "classfile/code.h"
#include "classfile/code_layout.h"

namespace heapreel::classfile {

// What the inserted code needs beyond the method's own frame, in slots.
struct FrameGrowth {
  uint32_t stack = 0;
  uint32_t locals = 0;
};

struct WrittenCode {
  std::string body;          // Of the Code attribute.
  std::string_view refusal;  // If not empty, why there is none, as in "pass 65535 bytes".
};

// Keeps the attributes that HotSpot reads. The others, such as type annotations, may hold offsets and are dropped.
// Throws Error.
WrittenCode write_code(const Code& code, const CodeLayout& layout, FrameGrowth growth, uint16_t major_version);

}  // namespace heapreel::classfile
