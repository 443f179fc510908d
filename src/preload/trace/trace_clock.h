#pragma once

#include <x86intrin.h>

#include <atomic>

#include "base/clock.h"
#include "format/write/chunk_encoder.h"

namespace heapreel::preload {

// Stamps traced stores in the CPU's own ticks, which cost half as much as asking for the time.
class TraceClock {
 public:
  TraceClock();
  // Times count from `start_ns` on the monotonic clock. Nobody may be using this one.
  void start_over(uint64_t start_ns);

  uint64_t tick() const { return uses_counter_ ? __rdtsc() : now_ns(); }

  // Even a tick costs as much as the rest of a probe. So while one thread alone logs, and as fast as it can, stores
  // share a stamp with up to 15 before them. Any other thread's store ends that, which keeps the order exact.
  struct Stamps {
    uint64_t last = 0;
    uint32_t count = 0;
  };
  uint64_t stamp(Stamps& own) {
    const Stamps* const soloist = soloist_.load(std::memory_order_relaxed);
    if (soloist == &own && own.count++ % kStoresPerStamp != 0) return own.last;
    own.last = tick();
    if (soloist != &own && soloist != nullptr) end_solo();
    return own.last;
  }
  // Someone must call end_solo() within kLongestSoloNs, which bounds the error of a stamp.
  void begin_solo(Stamps& own) {
    own.count = 0;
    soloist_ = &own;
  }
  void end_solo() { soloist_ = nullptr; }
  bool has_soloist() const { return soloist_ != nullptr; }
  static constexpr uint64_t kLongestSoloNs = 1'000'000;

  // Between two calls to this, scale() keeps the order of ticks. Nobody may be using the clock.
  void calibrate();
  const format::TimeScale& scale() const { return scale_; }
  uint64_t ticks_in(uint64_t ns) const {
    return (static_cast<unsigned __int128>(ns) << format::TimeScale::kFractionBits) / scale_.ns_per_tick;
  }

 private:
  static constexpr uint32_t kStoresPerStamp = 16;
  struct Reading {
    uint64_t tick = 0;
    uint64_t ns = 0;
  };

  Reading read() const;

  uint64_t start_ns_ = 0;
  const bool uses_counter_;
  const Reading first_ = read();
  format::TimeScale scale_;
  std::atomic<const Stamps*> soloist_ = nullptr;
};

}  // namespace heapreel::preload
