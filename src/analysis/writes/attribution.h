#pragma once

#include "analysis/writes/logged_write.h"

namespace heapreel::analysis {

enum class Certainty : uint8_t { kUnknown, kFirstTouch, kExact };

const char* name_of(Certainty certainty);

// Who gave a slot its value.
struct Attribution {
  Certainty certainty = Certainty::kUnknown;
  std::optional<LoggedWrite> writer;  // Set unless the certainty is kUnknown.
  // A logged store to the slot that cannot be called its writer. Beside a writer whose position the JIT lost, it is the
  // same store with the stack of the code that comes next.
  std::optional<LoggedWrite> lead;
  std::string reason;  // Why the writer, or its position, is unknown.

  // Whether the writer's thread is known, but only the lead has a stack.
  bool stack_is_a_lead() const { return writer && lead && writer->frames.empty(); }
  // The best that is known of the writer's stack. Empty if there is no writer.
  const std::vector<StackFrame>& writer_stack() const;

  // With no writer, for that reason. A writer becomes the lead.
  Attribution doubted(std::string why) const;
};

}  // namespace heapreel::analysis
