#include "preload/trace/stack_sampler.h"

#include "format/trace_records.h"

namespace heapreel::preload {
namespace {

// Walks take 2% of the time. Any store may use up 50 ms that were not spent, and rare ones may borrow as much again.
constexpr uint64_t kTimePerWalk = 50;
constexpr uint64_t kCreditNs = kTimePerWalk * 50'000'000;
// A longer one is the thread's wait for a core.
constexpr uint64_t kLongestWalkNs = 200'000;
constexpr size_t kMostTracedFrames = 128;

}  // namespace

StackSampler::StackSampler(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordLog& log,
                           const TraceClock& clock)
    : log_(log), clock_(clock), frames_(vm, objects, log), credit_ticks_(clock.ticks_in(kCreditNs)) {}

uint64_t StackSampler::take() {
  const uint64_t start = clock_.tick();
  std::array<uint64_t, kMostTracedFrames> keys;
  const format::Write walked = frames_.walk_from_call(keys);
  const uint64_t key = heapreel::hash(walked.frames, epoch_ << 8 | static_cast<uint8_t>(walked.stack_status)) | 1;
  const std::span<uint64_t> seen_stacks = seen_stacks_.as<uint64_t>();
  const std::atomic_ref seen(seen_stacks[(key >> 1) % seen_stacks.size()]);
  const bool is_logged = seen.load() == key || log_.put(format::TraceStack{key, walked.stack_status, walked.frames});
  if (is_logged) seen.store(key);

  const uint64_t cost = std::min(clock_.tick() - start, clock_.ticks_in(kLongestWalkNs)) * kTimePerWalk;
  const uint64_t earliest = start - std::min(start, credit_ticks_);
  for (uint64_t paid = paid_until_; !paid_until_.compare_exchange_weak(paid, std::max(paid, earliest) + cost);) {
  }
  return is_logged ? key : 0;
}

void StackSampler::begin_epoch() {
  ++epoch_;
  frames_.begin_epoch();
}

}  // namespace heapreel::preload
