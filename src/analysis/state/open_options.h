#pragma once

#include <string>

#include "analysis/state/progress.h"

namespace heapreel::analysis {

struct OpenOptions {
  Progress progress;
  std::string sysroot;                           // For a core: where the files that it leaves out are.
  std::function<void(const std::string&)> warn;  // Told what a state lacks, if it can still be read.
  std::function<void(const std::string&)> note;  // Told which state was taken where the operand gave no time.
};

}  // namespace heapreel::analysis
