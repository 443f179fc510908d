#include "preload/faults/touch_yield.h"

#include <algorithm>

#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr uint32_t kAlwaysLogged = 1024;
constexpr uint32_t kTouchesPerWriterAtWorst = 32;
constexpr size_t kFewestToTellSurvival = 64;

}  // namespace

void TouchYield::judge(const Sample& sample) {
  const uint64_t address = sample.address.load(kRelaxed);
  // Aligned, so that it stays inside the page.
  const uint64_t word = memory::LiveMemory::word_at(Address(address - address % kWordSize));
  const uint64_t now = word >> address % kWordSize * 8;
  const uint64_t mask = sample.mask.load(kRelaxed) & UINT64_MAX >> address % kWordSize * 8;
  const bool has_lasted = ((now ^ sample.old.load(kRelaxed)) & mask) != 0 &&
                          (!sample.knows_stored.load(kRelaxed) || ((now ^ sample.stored.load(kRelaxed)) & mask) == 0);
  if (has_lasted) lasting_[lasted_++ % kSamples].store(address, kRelaxed);
  const uint32_t average = recently_lasted_.load(kRelaxed);
  recently_lasted_.store(average - average / kSamples + (has_lasted ? kAll : 0), kRelaxed);
}

void TouchYield::note(const Touch& touch) {
  const uint32_t number = touches_++;
  Sample& sample = waiting_[number % kSamples];
  if (number >= kSamples) judge(sample);
  sample.address.store(touch.address.value, kRelaxed);
  sample.mask.store(UINT64_MAX >> (kWordSize - touch.width) * 8, kRelaxed);
  sample.old.store(touch.old, kRelaxed);
  sample.stored.store(touch.stored.value_or(0), kRelaxed);
  sample.knows_stored.store(touch.stored.has_value(), kRelaxed);
}

bool TouchYield::is_barren() const {
  const uint64_t paying = uint64_t{recently_lasted_.load(kRelaxed)} * survival_;
  return touches_ > kAlwaysLogged && paying * kTouchesPerWriterAtWorst < uint64_t{kAll} * kSamples * kAll;
}

std::vector<Address> TouchYield::lasting_addresses() const {
  std::vector<Address> addresses;
  for (size_t index = 0; index < std::min<size_t>(lasted_, kSamples); ++index) addresses.emplace_back(lasting_[index]);
  std::ranges::sort(addresses);
  return addresses;
}

void TouchYield::note_survivors(size_t survivors, size_t asked) {
  survival_ = asked < kFewestToTellSurvival ? kAll : survivors * kAll / asked;
}

void TouchYield::start_over() {
  touches_ = lasted_ = 0;
}

}  // namespace heapreel::preload
