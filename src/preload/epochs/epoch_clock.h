#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace heapreel::preload {

// When to cut. A cut that follows a collection is far the cheapest: eden is empty, and the VM is stopped anyway. So an
// epoch may last from a quarter of `interval` to three times it, and the schedule keeps the mean. Any thread may call
// in.
class EpochClock {
 public:
  static constexpr uint64_t kNever = UINT64_MAX;

  explicit EpochClock(uint64_t interval_ns) : interval_(interval_ns) {}

  bool is_due_after_collection(uint64_t now) const {
    return due_ != kNever && now >= earliest_ && now + interval_ / 2 >= due_;
  }

  // When to ask awaits_collection(), and to cut if it says no.
  uint64_t deadline() const { return std::max({due_.load(), earliest_.load(), next_look_.load()}); }

  // Whether eden will be full soon enough, at the rate at which it has filled. If so the deadline moves on a little.
  bool awaits_collection(uint64_t now, double eden_fill) {
    // To give up on a collection that is a little late would mean saving the whole of eden.
    const uint64_t grace = next_look_ == 0 ? 0 : interval_;
    const uint64_t latest = std::min(due_ + interval_ * 3 / 2, last_cut_ + 2 * interval_) + grace;
    const uint64_t since = std::min(last_collection_.load(), now);
    if (now >= latest || static_cast<double>(latest - since) * eden_fill < static_cast<double>(now - since))
      return false;
    next_look_ = std::min(latest, now + interval_ / 8);
    return true;
  }

  // The cut stays due, and the next collection may bring it.
  void look_again(uint64_t now) { next_look_ = now + interval_ / 4; }

  void note_collection(uint64_t now) { last_collection_ = now; }

  // The schedule makes up for early and late cuts, but not for a long delay.
  void note_scheduled_cut(uint64_t now) {
    schedule(now, interval_ == 0 ? kNever : std::max(due_ + interval_ * 5 / 2, now) - interval_ * 3 / 2);
  }
  void note_other_cut(uint64_t now) { schedule(now, interval_ == 0 ? kNever : now + interval_); }

  // No cut is due before `time`.
  void hold_until(uint64_t time) {
    for (uint64_t earliest = earliest_; earliest < time && !earliest_.compare_exchange_weak(earliest, time);) {
    }
  }

 private:
  void schedule(uint64_t now, uint64_t due) {
    due_ = due;
    last_cut_ = now;
    next_look_ = 0;
    hold_until(now + interval_ / 4);
  }

  const uint64_t interval_;
  std::atomic<uint64_t> due_ = kNever;
  std::atomic<uint64_t> earliest_ = 0;
  std::atomic<uint64_t> next_look_ = 0;
  std::atomic<uint64_t> last_cut_ = 0;
  std::atomic<uint64_t> last_collection_ = 0;
};

}  // namespace heapreel::preload
