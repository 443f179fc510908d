#pragma once

#include <algorithm>
#include <iterator>

#include "base/address.h"

namespace heapreel {

// The item whose range holds `address`, or null. The ranges are in order and do not overlap.
template <class Items, class RangeOf>
auto covering(const Items& items, Address address, RangeOf range_of) -> decltype(&*std::begin(items)) {
  const auto found = std::partition_point(std::begin(items), std::end(items),
                                          [&](const auto& each) { return range_of(each).end <= address; });
  return found != std::end(items) && range_of(*found).contains(address) ? &*found : nullptr;
}

template <class Items>
auto covering(const Items& items, Address address) {
  return covering(items, address, [](const auto& item) { return item.range; });
}

}  // namespace heapreel
