#include "analysis/leaks/survey_timelines.h"

#include <algorithm>

#include "analysis/state/relay.h"
#include "base/memory_headroom.h"

namespace heapreel::analysis {
namespace {

// A survey of the smallest objects takes about so many times the used heap.
constexpr uint64_t kSurveyBytesPerHeapByte = 3;

bool have_same_epochs(const format::Recording& one, const format::Recording& other, size_t count) {
  const auto checksum = &format::IndexEntry::checksum;
  return other.epochs().size() >= count &&
         std::ranges::equal(one.epochs().first(count), other.epochs().first(count), {}, checksum, checksum);
}

}  // namespace

std::vector<std::shared_ptr<Timeline>> survey_timelines(const std::shared_ptr<Timeline>& timeline, uint64_t last) {
  const format::Recording& recording = timeline->recording();
  const size_t epochs = last - timeline->first_epoch() + 1;
  const uint64_t used =
      std::ranges::max(recording.epochs().first(epochs), {}, &format::IndexEntry::used_bytes).used_bytes;
  const size_t threads = Relay::usable_cores();
  const uint64_t room = MemoryHeadroom().read().value_or(Headroom{}).bytes;
  if (threads == 1 || room / threads / kSurveyBytesPerHeapByte < used) return {timeline};
  std::vector<std::shared_ptr<Timeline>> timelines;
  try {
    while (timelines.size() < threads) {
      timelines.push_back(std::make_shared<Timeline>(recording.path()));
      if (!have_same_epochs(recording, timelines.back()->recording(), epochs)) return {timeline};
    }
  } catch (const Error&) {
    return {timeline};
  }
  return timelines;
}

}  // namespace heapreel::analysis
