#pragma once

#include "format/files.h"

namespace heapreel::snapshot {

// Decides what each epoch restates: everything, so that a ring can drop the epochs before it, or enough that a reader
// need not look far back.
class EpochPlan {
 public:
  static constexpr uint64_t kRestatementPeriod = 32;

  // 0 is no limit.
  explicit EpochPlan(uint64_t max_size) : max_size_(max_size) {}

  uint64_t max_size() const { return max_size_; }
  uint64_t next_epoch() const { return next_epoch_; }
  uint32_t lost_cuts() const { return lost_cuts_; }
  static bool has_directory(uint64_t epoch) { return epoch % kRestatementPeriod == 0; }

  // Once true, true until an epoch is committed.
  bool needs_base(uint64_t dirty_pages);
  // Fills in the next entry's number, data file and flags.
  void plan(format::IndexEntry& entry) const;
  void note_committed(const format::IndexEntry& entry);
  void note_lost() { ++lost_cuts_; }
  void start_new_segment() { base_is_due_ = true; }

 private:
  const uint64_t max_size_;
  uint64_t next_epoch_ = 0;
  uint32_t lost_cuts_ = 0;
  uint64_t class_changes_ = 0;  // Epochs with any, since all classes were stated.
  bool base_is_due_ = true;
  uint32_t segment_ = 0;
  uint64_t segment_size_ = 0;
  uint64_t segment_pages_ = 0;
  uint64_t base_size_ = 0;
};

}  // namespace heapreel::snapshot
