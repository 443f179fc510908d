#include "snapshot/epoch_plan.h"

#include <algorithm>

namespace heapreel::snapshot {

using format::IndexEntry;

bool EpochPlan::needs_base(uint64_t dirty_pages) {
  if (max_size_ != 0 && next_epoch_ != 0) {
    // Half of the limit stays free for the next base. Below that, quarters keep more history, if bases are small.
    const uint64_t expected =
        dirty_pages * std::min(kPageSize, 2 * segment_size_ / std::max<uint64_t>(segment_pages_, 1));
    base_is_due_ |=
        segment_size_ + expected > max_size_ / 2 || segment_size_ >= std::max(max_size_ / 4, 4 * base_size_);
  }
  return base_is_due_;
}

void EpochPlan::plan(IndexEntry& entry) const {
  entry.epoch = next_epoch_;
  entry.lost_cuts = lost_cuts_;
  entry.segment = base_is_due_ && next_epoch_ != 0 ? segment_ + 1 : segment_;
  if (base_is_due_) entry.flags |= IndexEntry::kBase;
  if (base_is_due_ || lost_cuts_ > 0 || class_changes_ >= kRestatementPeriod) entry.flags |= IndexEntry::kAllClasses;
}

void EpochPlan::note_committed(const IndexEntry& entry) {
  if (entry.has(IndexEntry::kBase)) {
    base_size_ = entry.stored_bytes();
    segment_pages_ = 0;
  }
  if (entry.has(format::Stream::kClasses)) class_changes_ = entry.has(IndexEntry::kAllClasses) ? 0 : class_changes_ + 1;
  segment_ = entry.segment;
  segment_size_ = entry.end_offset;
  segment_pages_ += entry.stored_pages;
  base_is_due_ = false;
  lost_cuts_ = 0;
  ++next_epoch_;
}

}  // namespace heapreel::snapshot
