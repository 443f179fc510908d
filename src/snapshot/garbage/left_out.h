#pragma once

#include "base/function_ref.h"
#include "base/page_bitmap.h"
#include "base/word_bitmap.h"

namespace heapreel::snapshot {

// The garbage that children have left out of the recording since it last held the whole heap. Each stretch of it
// begins and ends between two objects. It is shared with the children, who alone add to it.
class LeftOut {
 public:
  explicit LeftOut(AddressRange heap);

  // ---- In the parent, with the gate closed

  // Objects have moved, or the next state must be whole.
  void expire() { has_expired_ = true; }
  // Visits all of `range` but what is known to be garbage, until `visit` returns false. Returns whether it got through.
  bool for_each_kept(AddressRange range, FunctionRef<bool(AddressRange)> visit) const;

  // ---- In the parent, while there is no child

  // Starts afresh if it has expired or a child left it half done. Pages with parts left out then count as not `saved`.
  void renew(PageBitmap& saved);
  // Until the next child calls settle(), nothing is known.
  void expect_additions() { shared().is_unsettled = true; }

  // ---- In the child

  void add(AddressRange within, const WordBitmap& garbage);
  void settle() { shared().is_unsettled = false; }
  uint64_t bytes() const { return shared().bytes; }
  bool has_part_of(Address page) const { return pages_.test(page); }
  // Only for such a page.
  PageMask mask_of(Address page) const { return masks_.as<PageMask>()[(page - heap_.begin) / kPageSize]; }

 private:
  struct Shared {
    std::atomic<bool> is_unsettled;
    uint64_t bytes;
  };

  Shared& shared() const { return shared_.as<Shared>()[0]; }

  AddressRange heap_;
  PageBitmap pages_;
  Mapping masks_;  // One for each page of the heap. Only those of `pages_` count.
  Mapping shared_;
  bool has_expired_ = false;
};

}  // namespace heapreel::snapshot
