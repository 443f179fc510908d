#pragma once

#include <bit>

#include "preload/stores/write_logger.h"
#include "preload/trace/trace_clock.h"

namespace heapreel::preload {

// Chooses the traced stores that get a whole stack, within a share of the time. Part of that is kept for a site, or a
// caller of it, that the thread has seldom met in this epoch. For any thread that is inside a probe.
class StackSampler {
 public:
  // How often one thread has met each site at each depth of its stack. The depth is a cheap stand-in for the callers.
  using Counts = std::array<uint8_t, 4096>;

  // Must be constructed on a Java thread.
  StackSampler(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordLog& log, const TraceClock& clock);

  bool wants(uint32_t site, uint64_t tick, Counts& counts) const {
    const uint64_t paid_until = paid_until_.load(std::memory_order_relaxed);
    const uint64_t place = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) * 31 + site;
    uint8_t& count = counts[place * 0x9e3779b97f4a7c15 >> 52];
    if (count == UINT8_MAX) return tick >= paid_until;
    // The rarer it is, the more it may borrow.
    return tick + credit_ticks_ / 8 * (8 - std::bit_width(count++)) >= paid_until;
  }

  // Logs the calling thread's stack, unless it has done so, and gives its key. 0 if it cannot.
  uint64_t take();

  // No probe may be running. The first is for when classes may have been unloaded.
  void forget_frames() { frames_.forget_frames(); }
  void begin_epoch();

 private:
  RecordLog& log_;
  const TraceClock& clock_;
  WriteLogger frames_;
  const uint64_t credit_ticks_;
  Mapping seen_stacks_{(1 << 14) * sizeof(uint64_t), Mapping::Sharing::kBlankInChildren};
  uint64_t epoch_ = 0;
  // Each walk moves this on by a multiple of its time.
  alignas(64) std::atomic<uint64_t> paid_until_ = 0;
};

}  // namespace heapreel::preload
