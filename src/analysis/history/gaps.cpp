#include "analysis/history/gaps.h"

namespace heapreel::analysis {

void Gaps::add(const UnwatchedSpan& span) {
  const auto [latest, is_new] = latest_.try_emplace(span.watch);
  if (!is_new) {
    UnwatchedSpan& earlier = unwatched_[latest->second];
    if (earlier.reason == span.reason && span.begin_ns <= earlier.end_ns) {
      earlier.last_epoch = span.last_epoch;
      earlier.end_ns = span.end_ns;
      return;
    }
  }
  latest->second = unwatched_.size();
  unwatched_.push_back(span);
}

void Gaps::add_stops(const format::Recording& recording, uint64_t first, uint64_t last) {
  for (uint64_t epoch = first; epoch <= last; ++epoch) {
    if (recording.entry(epoch).has(format::IndexEntry::kAfterGap)) stopped_epochs_.push_back(epoch);
  }
}

void Gaps::append(const Gaps& later) {
  for (const UnwatchedSpan& span : later.unwatched_) add(span);
  stopped_epochs_.insert(stopped_epochs_.end(), later.stopped_epochs_.begin(), later.stopped_epochs_.end());
}

}  // namespace heapreel::analysis
