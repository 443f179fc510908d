#pragma once

#include <algorithm>

#include "format/read/recording.h"

namespace heapreel::analysis {

// A recording's epochs in runs of equal length, of which the last may be shorter.
class EpochGroups {
 public:
  // The recording has at least one epoch.
  EpochGroups(const format::Recording& recording, uint64_t max_groups)
      : first_(recording.epochs().front().epoch),
        epochs_(recording.epochs().size()),
        length_((epochs_ + max_groups - 1) / max_groups) {}

  uint64_t count() const { return (epochs_ + length_ - 1) / length_; }
  uint64_t length() const { return length_; }
  uint64_t group_of(uint64_t epoch) const { return (epoch - first_) / length_; }
  uint64_t first_epoch(uint64_t group) const { return first_ + group * length_; }
  uint64_t last_epoch(uint64_t group) const { return first_ + std::min((group + 1) * length_, epochs_) - 1; }

 private:
  uint64_t first_;
  uint64_t epochs_;
  uint64_t length_;
};

}  // namespace heapreel::analysis
