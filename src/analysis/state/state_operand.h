#pragma once

#include <string>

#include "base/number_text.h"
#include "format/read/recording.h"

namespace heapreel::analysis {

// A STATE operand, such as "run.reel@mark:start".
struct StateOperand {
  std::string path;
  std::string time;  // Empty if none was given.

  // Paths and mark names may both hold an '@', so the longest prefix that exists is the path.
  static StateOperand split(const std::string& operand);
};

// The epoch that a time names; an empty one is the last. Throws Error.
uint64_t resolve_time(const format::Recording& recording, const std::string& time);

}  // namespace heapreel::analysis
