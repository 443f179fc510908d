#pragma once

#include "preload/pages/futex.h"

namespace heapreel::preload {

// Lets the threads whose stores were trapped up to the gate one at a time, as each opening of the gate would wake them
// all. Safe in the handler.
class StoreQueue {
 public:
  class Turn {
   public:
    explicit Turn(StoreQueue& queue) : state_(queue.state_) {
      if (uint32_t free = kFree; state_.compare_exchange_strong(free, kTaken)) return;
      while (state_.exchange(kAwaited) != kFree) futex_wait(state_, kAwaited);
    }
    Turn(const Turn&) = delete;
    ~Turn() {
      if (state_.exchange(kFree) == kAwaited) futex_wake(state_, 1);
    }

   private:
    std::atomic<uint32_t>& state_;
  };

 private:
  static constexpr uint32_t kFree = 0;
  static constexpr uint32_t kTaken = 1;
  static constexpr uint32_t kAwaited = 2;  // Taken, and a thread may be asleep.

  std::atomic<uint32_t> state_ = kFree;
};

}  // namespace heapreel::preload
