#pragma once

// Arrays with an item for each object. In huge pages they take 1/512 of the faults, and a jump seldom misses the TLB.

#include <sys/mman.h>

#include <vector>

#include "base/address.h"

namespace heapreel::analysis {

template <class Item>
void reserve_large(std::vector<Item>& items, size_t count) {
  constexpr size_t kHugePageSize = 2 << 20;
  items.reserve(count);
  if (count * sizeof(Item) < 2 * kHugePageSize) return;
  const Address begin = Address::of(items.data()).page_ceiling();
  madvise(reinterpret_cast<void*>(begin.value), Address::of(items.data() + count).page_floor() - begin, MADV_HUGEPAGE);
}

template <class Item>
std::vector<Item> large_vector(size_t count, const Item& value = {}) {
  std::vector<Item> items;
  reserve_large(items, count);
  items.assign(count, value);
  return items;
}

template <class Item>
std::vector<Item> large_copy(const std::vector<Item>& source) {
  std::vector<Item> items;
  reserve_large(items, source.size());
  items.assign(source.begin(), source.end());
  return items;
}

}  // namespace heapreel::analysis
