#include "preload/pages/dirty_pages.h"

#include "format/used_pages.h"

namespace heapreel::preload {

void DirtyPages::set_used(const Gate::Closed& /*closed*/, std::span<const format::Space> spaces,
                          std::span<const format::Gap> gaps) {
  used_.assign([](size_t) { return uint64_t{0}; });
  format::for_each_used_run(spaces, gaps, [&](AddressRange run) { used_.set(run); });
  young_.assign([](size_t) { return uint64_t{0}; });
  for (const format::Space& space : spaces) {
    if (space.young()) young_.set({space.range.begin.page_floor(), space.range.end.page_ceiling()});
  }
  touched_.assign([&](size_t index) { return touched_(index) & used_(index); });
}

void DirtyPages::begin_epoch(const Gate::Closed& /*closed*/) {
  last_changed_.assign([&](size_t index) { return used_(index) & ~unchanged_(index); });
  unchanged_.assign(used_);
  touched_.assign([](size_t) { return uint64_t{0}; });
}

void DirtyPages::forget(const Gate::Closed& /*closed*/, AddressRange pages) {
  for (PageBitmap* bitmap : {&used_, &unchanged_, &touched_}) bitmap->clear(pages);
}

}  // namespace heapreel::preload
