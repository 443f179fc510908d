#pragma once

#include <algorithm>

#include "analysis/state/progress.h"

namespace heapreel::analysis {

// Counts small steps, and passes on every `stride` of them.
class ProgressMeter {
 public:
  ProgressMeter(const Progress& progress, std::string_view task, uint64_t total, uint64_t stride = 4 << 20)
      : progress_(progress), task_(task), total_(total), stride_(stride), next_(stride) {}

  void advance(uint64_t steps) {
    done_ += steps;
    if (done_ < next_ || !progress_) return;
    next_ = done_ + stride_;
    progress_(task_, std::min(done_, total_), total_);
  }

 private:
  const Progress& progress_;
  std::string_view task_;
  uint64_t total_;
  uint64_t stride_;
  uint64_t next_;
  uint64_t done_ = 0;
};

}  // namespace heapreel::analysis
