#include "preload/epochs/page_prefaulter.h"

#include "preload/pages/prefault.h"

namespace heapreel::preload {
namespace {

// The fault handler's mprotect waits for each call.
constexpr uint64_t kCallSize = 128 << 10;
constexpr uint64_t kBatchSize = 8 << 20;

}  // namespace

void PagePrefaulter::note_forked(const PageBitmap& forked) {
  lent_.assign([&](size_t index) { return lent_(index) | forked(index); });
}

void PagePrefaulter::note_used(const PageBitmap& used) {
  freed_.assign([&](size_t index) { return (freed_(index) | lent_(index)) & ~used(index); });
  lent_.assign([&](size_t index) { return lent_(index) & used(index); });
  has_work_ = true;
}

bool PagePrefaulter::prefault_some() {
  if (!has_work_.exchange(false)) return false;
  uint64_t left = kBatchSize;
  freed_.for_each_run([&](AddressRange run) {
    for (Address begin = run.begin; begin < run.end && left > 0; begin += kCallSize) {
      const AddressRange part{begin, std::min(begin + kCallSize, run.end)};
      prefault(part);
      freed_.clear(part);
      left -= kCallSize;
    }
  });
  if (left == 0) has_work_ = true;
  return left == 0;
}

}  // namespace heapreel::preload
