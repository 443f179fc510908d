#pragma once

#include "analysis/state.h"

namespace heapreel::analysis {

struct OpenOptions {
  Progress progress;
  std::string sysroot;                           // For a core: where the files that it leaves out are.
  std::function<void(const std::string&)> warn;  // Told what a core has lost, if it can still be read.
};

// Opens a STATE operand, such as "run.reel@mark:start" or a JVM's core. Throws Error.
std::unique_ptr<State> open_state(const std::string& operand, const OpenOptions& options = {});

}  // namespace heapreel::analysis
