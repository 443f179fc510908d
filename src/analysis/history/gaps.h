#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/read/recording.h"

namespace heapreel::analysis {

// A time in which a watch that a history rests on could miss stores.
struct UnwatchedSpan {
  std::string watch;
  uint64_t first_epoch = 0;
  uint64_t last_epoch = 0;
  uint64_t begin_ns = 0;
  uint64_t end_ns = 0;
  std::string reason;
};

// Where changes could go unseen in some part of a history.
class Gaps {
 public:
  // Joins it to its watch's latest span, if it continues that.
  void add(const UnwatchedSpan& span);
  // Adds those of the epochs from `first` to `last` that went partly unrecorded.
  void add_stops(const format::Recording& recording, uint64_t first, uint64_t last);
  void append(const Gaps& later);

  const std::vector<UnwatchedSpan>& unwatched() const { return unwatched_; }
  const std::vector<uint64_t>& stopped_epochs() const { return stopped_epochs_; }

 private:
  std::vector<UnwatchedSpan> unwatched_;
  std::map<std::string, size_t> latest_;  // By watch.
  std::vector<uint64_t> stopped_epochs_;
};

}  // namespace heapreel::analysis
