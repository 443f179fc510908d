#pragma once

#include "base/page_bitmap.h"

namespace heapreel::preload {

// The first write to a page after a fork faults, even once the child is gone. For eden that is every page that the
// program allocates in. This takes those faults in bulk, at half the price and on the recorder's thread.
class PagePrefaulter {
 public:
  explicit PagePrefaulter(AddressRange heap) : heap_(heap) {}

  // Both on the VM thread.
  void note_forked(const PageBitmap& forked);
  void note_used(const PageBitmap& used);

  // There must be no child, or this would copy its pages. Does a millisecond's work, and returns whether it found any.
  bool prefault_some();

 private:
  AddressRange heap_;
  PageBitmap lent_{heap_};  // Forked, and in use ever since.
  PageBitmap freed_{heap_};
  std::atomic<bool> has_work_ = false;
};

}  // namespace heapreel::preload
