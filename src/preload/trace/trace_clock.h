#pragma once

#include <x86intrin.h>

#include "base/clock.h"

namespace heapreel::preload {

// Stamps traced stores in the CPU's own ticks, which cost half as much as asking for the time.
class TraceClock {
 public:
  // Times count from `start_ns` on the monotonic clock.
  explicit TraceClock(uint64_t start_ns);

  uint64_t tick() const { return uses_counter_ ? __rdtsc() : now_ns(); }

  // Between two calls to this, to_ns() keeps the order of ticks. Nobody may be using the clock.
  void calibrate();
  uint64_t to_ns(uint64_t tick) const {
    const auto since = static_cast<__int128>(static_cast<int64_t>(tick - latest_.tick)) * ns_per_tick_ >> kFractionBits;
    return latest_.ns - start_ns_ + static_cast<int64_t>(since);
  }
  uint64_t ticks_in(uint64_t ns) const { return (static_cast<unsigned __int128>(ns) << kFractionBits) / ns_per_tick_; }

 private:
  static constexpr int kFractionBits = 32;
  struct Reading {
    uint64_t tick = 0;
    uint64_t ns = 0;
  };

  Reading read() const;

  const uint64_t start_ns_;
  const bool uses_counter_;
  const Reading first_ = read();
  Reading latest_;
  int64_t ns_per_tick_ = 0;
};

}  // namespace heapreel::preload
