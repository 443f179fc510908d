#pragma once

#include "analysis/objects/stack_frame.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

struct ThrownException {
  Address object;
  std::string type;
  std::optional<std::string> message;
  std::vector<StackFrame> frames;  // Its stored trace. Empty until something has asked it for that.
};

// The exception, and then its causes. Empty if it is none.
std::vector<ThrownException> exception_chain(const State& state, Address exception);

}  // namespace heapreel::analysis
