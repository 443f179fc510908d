#pragma once

#include "analysis/state.h"

namespace heapreel::analysis {

struct OpenOptions {
  Progress progress;
};

// Opens a STATE operand, such as "run.reel@mark:start". Throws Error.
std::unique_ptr<State> open_state(const std::string& operand, const OpenOptions& options = {});

}  // namespace heapreel::analysis
