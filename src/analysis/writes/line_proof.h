#pragma once

// A compiled store gets a line only if no other line can have made it. docs/reference/writers.md gives the rules.

#include "analysis/writes/compilation.h"
#include "analysis/writes/logged_write.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::analysis {

// What is known of the place that a store hit, and of its value. The defaults rule nothing out.
struct StoreFacts {
  static StoreFacts of_header();
  // `value` is the slot's bytes, zero-extended.
  static StoreFacts of_slot(const hotspot::Slot& slot, std::optional<uint64_t> value);

  bool may_be_header = true;
  bool may_be_field = true;
  bool may_be_element = true;
  bool may_be_volatile = true;
  bool may_be_new = true;  // The object may be just being made.

  std::optional<hotspot::Type> type;
  std::optional<uint64_t> value;  // Of a reference it tells only whether it is null.
  std::optional<uint32_t> element;
  std::optional<uint32_t> field_offset;
  Address field_holder;
  std::vector<std::string_view> field_names;  // It has one of them, unless there are none.
};

// What the JIT said of a store, and what it was compiled from.
struct JitAccount {
  size_t first_frame = 0;                   // Where the compilation's frames begin in LoggedWrite::frames.
  size_t outer_frames = 0;                  // How many follow them.
  std::vector<StackFrame> described;        // Its position, which may be that of other code.
  std::vector<StackFrame> earlier;          // For C1: the position before that.
  bool is_in_callee = false;                // The store is in a stub that the compiled code called.
  bool may_describe_it = false;             // Else the position is known to be that of other code.
  std::shared_ptr<const Compilation> code;  // Null if the recording does not have it.
};

// Sets the inlined frames of a store from compiled code, and may be called again once more is known. Returns whether
// another element or value could give another answer.
bool prove_line(LoggedWrite& write, const StoreFacts& facts);

}  // namespace heapreel::analysis
