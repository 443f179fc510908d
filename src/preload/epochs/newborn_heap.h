#pragma once

#include <vector>

#include "format/records.h"

namespace heapreel::preload {

// Which parts of eden have been filled since the last state or collection. No state holds those objects, and no page
// that has stayed the same refers to them.
class NewbornHeap {
 public:
  using Spaces = std::span<const format::Space>;
  using Gaps = std::span<const format::Gap>;

  // All that eden holds now is no longer newborn.
  void settle(Spaces spaces, Gaps gaps);
  // Objects have moved unseen, so until the next settle() none is known to be newborn.
  void lose_track() { is_known_ = false; }

  // In order. None, if they are too few to be worth a search for garbage.
  std::vector<AddressRange> ranges(Spaces spaces, Gaps gaps) const;

 private:
  std::vector<AddressRange> settled_;
  bool is_known_ = false;
};

}  // namespace heapreel::preload
