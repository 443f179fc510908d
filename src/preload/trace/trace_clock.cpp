#include "preload/trace/trace_clock.h"

#include <algorithm>

#include "base/small_file.h"

namespace heapreel::preload {
namespace {

constexpr uint64_t kFirstBaselineNs = 2'000'000;

// The kernel keeps time by the counter only if it runs steadily, and alike on all cores.
bool kernel_trusts_counter() {
  return read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", 64) == "tsc\n";
}

}  // namespace

TraceClock::TraceClock() : uses_counter_(kernel_trusts_counter()) {
  const timespec baseline = to_timespec(kFirstBaselineNs);
  while (now_ns() < first_.ns + kFirstBaselineNs) nanosleep(&baseline, nullptr);
  calibrate();
}

void TraceClock::start_over(uint64_t start_ns) {
  start_ns_ = start_ns;
  calibrate();
}

// Of a few tries, the one that was least interrupted.
TraceClock::Reading TraceClock::read() const {
  Reading best;
  uint64_t shortest = UINT64_MAX;
  for (int tries = 0; tries < 4; ++tries) {
    const uint64_t before = tick();
    const uint64_t ns = now_ns();
    const uint64_t span = tick() - before;
    if (span < shortest) best = {before + span / 2, ns};
    shortest = std::min(shortest, span);
  }
  return best;
}

void TraceClock::calibrate() {
  const Reading latest = read();
  const auto elapsed = static_cast<unsigned __int128>(latest.ns - first_.ns) << format::TimeScale::kFractionBits;
  const auto ns_per_tick = static_cast<int64_t>(elapsed / std::max<uint64_t>(1, latest.tick - first_.tick));
  scale_ = {latest.tick, latest.ns - start_ns_, std::max<int64_t>(1, ns_per_tick)};
}

}  // namespace heapreel::preload
