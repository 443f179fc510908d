#pragma once

// Arrays with an item for each object. In huge pages they take 1/512 of the faults, and a jump seldom misses the TLB.

#include <vector>

#include "analysis/state/spare_pages.h"

namespace heapreel::analysis {

// Empties it too.
template <class Item>
void reserve_large(std::vector<Item>& items, size_t count) {
  items.clear();
  items.reserve(count);
  SparePages::give_to({Address::of(items.data()), Address::of(items.data() + count)});
}

// Frees them, by way of SparePages.
template <class... Items>
void release_large(std::vector<Items>&... vectors) {
  (SparePages::take_from({Address::of(vectors.data()), Address::of(vectors.data() + vectors.capacity())}), ...);
  ((vectors = std::vector<Items>()), ...);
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
