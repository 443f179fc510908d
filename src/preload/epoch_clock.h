#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace heapreel::preload {

// When to cut. Epochs last `interval` on average, but a cut moves by up to half of that to follow a collection: eden is
// empty then, and the VM is stopped anyway. The VM thread writes; any thread may read.
class EpochClock {
 public:
  static constexpr uint64_t kNever = UINT64_MAX;

  explicit EpochClock(uint64_t interval_ns) : interval_(interval_ns) {}

  bool is_due_after_collection(uint64_t now) const { return due_ != kNever && now + interval_ / 2 >= due_; }

  // When to stop waiting for a collection.
  uint64_t deadline() const {
    if (due_ == kNever) return kNever;
    const uint64_t latest = due_ + interval_ / 2;
    const uint64_t expected = last_collection_ + collection_period_;
    // One that is a whole period late is no longer expected.
    return expected <= latest && expected + collection_period_ >= due_ ? latest : due_.load();
  }

  void note_collection(uint64_t now) {
    if (last_collection_ != 0) collection_period_ = now - last_collection_;
    last_collection_ = now;
  }

  // The schedule absorbs early and late cuts, and so keeps the mean. It does not catch up after a long delay.
  void note_scheduled_cut(uint64_t now) { due_ = std::max(due_ + interval_, now + interval_ / 2); }
  void note_other_cut(uint64_t now) { due_ = interval_ == 0 ? kNever : now + interval_; }

  // No cut is due before `time`. Any thread may call this.
  void hold_until(uint64_t time) {
    const uint64_t wanted = time + interval_ / 2;
    for (uint64_t due = due_; due < wanted && !due_.compare_exchange_weak(due, wanted);) {
    }
  }

 private:
  const uint64_t interval_;
  std::atomic<uint64_t> due_ = kNever;
  std::atomic<uint64_t> last_collection_ = 0;
  std::atomic<uint64_t> collection_period_ = 0;
};

}  // namespace heapreel::preload
