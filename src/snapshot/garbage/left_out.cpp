#include "snapshot/garbage/left_out.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace heapreel::snapshot {

LeftOut::LeftOut(AddressRange heap)
    : heap_(heap),
      pages_(heap, Mapping::Sharing::kWithChildren),
      masks_(WordBitmap::storage_size(heap), Mapping::Sharing::kWithChildren),
      shared_(sizeof(Shared), Mapping::Sharing::kWithChildren) {}

bool LeftOut::for_each_kept(AddressRange range, FunctionRef<bool(AddressRange)> visit) const {
  if (range.empty()) return true;
  if (has_expired_ || shared().is_unsettled) return visit(range);
  const WordBitmap garbage(heap_.begin, masks_.as<char>().data());
  Address kept = range.begin;
  bool goes_on = true;
  pages_.for_each_run(pages_, {range.begin.page_floor(), range.end.page_ceiling()}, [&](AddressRange run) {
    const Address end = std::min(run.end, range.end);
    for (Address next = std::max(run.begin, kept); goes_on && (next = garbage.find(true, {next, end})) < end;) {
      if (kept < next) goes_on = visit({kept, next});
      kept = next = garbage.find(false, {next, end});
    }
  });
  return goes_on && (kept == range.end || visit({kept, range.end}));
}

void LeftOut::renew(PageBitmap& saved) {
  if (!has_expired_ && !shared().is_unsettled) return;
  saved.assign([&](size_t index) { return saved(index) & ~pages_(index); });
  pages_.assign([](size_t) { return uint64_t{0}; });
  shared().bytes = 0;
  shared().is_unsettled = has_expired_ = false;
}

void LeftOut::add(AddressRange within, const WordBitmap& garbage) {
  const std::span<PageMask> masks = masks_.as<PageMask>();
  for (Address page = within.begin.page_floor(); page < within.end; page += kPageSize) {
    const PageMask more = garbage.mask_of(page);
    if (is_empty(more)) continue;
    // G1's eden wanders, and in time would leave a mask for every page.
    if (shared().bytes == 0) syscall(SYS_madvise, masks.data(), masks.size_bytes(), MADV_REMOVE);
    PageMask& mask = masks[(page - heap_.begin) / kPageSize];
    if (!pages_.test_and_set(page)) mask = {};
    for (size_t index = 0; index < mask.size(); ++index) {
      const uint64_t added = more[index] & ~mask[index];
      shared().bytes += (added == UINT64_MAX ? 64 : std::popcount(added)) * kWordSize;
      mask[index] |= added;
    }
  }
}

}  // namespace heapreel::snapshot
