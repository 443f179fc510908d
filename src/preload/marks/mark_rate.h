#pragma once

#include <algorithm>
#include <atomic>

#include "base/clock.h"

namespace heapreel::preload {

// Keeps a storm of cuts from stopping the program: some at once, and then one now and then. Safe in the handler.
class MarkRate {
 public:
  explicit MarkRate(uint64_t burst = 20, uint64_t spacing_ns = 1'000'000'000)
      : burst_(burst), spacing_ns_(spacing_ns) {}

  bool admit(uint64_t now = now_ns(CLOCK_MONOTONIC_COARSE)) {
    for (uint64_t paid = paid_until_ns_; paid <= now + (burst_ - 1) * spacing_ns_;) {
      if (paid_until_ns_.compare_exchange_weak(paid, std::max(paid, now) + spacing_ns_)) return true;
    }
    return false;
  }

 private:
  const uint64_t burst_;
  const uint64_t spacing_ns_;
  std::atomic<uint64_t> paid_until_ns_ = 0;
};

}  // namespace heapreel::preload
