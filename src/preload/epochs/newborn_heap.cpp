#include "preload/epochs/newborn_heap.h"

#include "base/ranges.h"

namespace heapreel::preload {
namespace {

constexpr uint64_t kFewestSearchedBytes = 4 << 20;

std::vector<AddressRange> filled_eden(NewbornHeap::Spaces spaces, NewbornHeap::Gaps gaps) {
  std::vector<AddressRange> eden;
  std::vector<AddressRange> unfilled;
  for (const format::Space& space : spaces) {
    if (space.kind == format::SpaceKind::kEden) eden.push_back(space.range);
  }
  for (const format::Gap& gap : gaps) unfilled.push_back(gap.range);
  return without(eden, unfilled);
}

}  // namespace

void NewbornHeap::settle(Spaces spaces, Gaps gaps) {
  settled_ = filled_eden(spaces, gaps);
  is_known_ = true;
}

std::vector<AddressRange> NewbornHeap::ranges(Spaces spaces, Gaps gaps) const {
  if (!is_known_) return {};
  std::vector<AddressRange> newborn = without(filled_eden(spaces, gaps), settled_);
  if (total_size(newborn) < kFewestSearchedBytes) newborn.clear();
  return newborn;
}

}  // namespace heapreel::preload
