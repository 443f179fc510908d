#pragma once

#include "base/page_bitmap.h"
#include "format/records.h"
#include "preload/pages/gate.h"

namespace heapreel::preload {

// Which pages are in use, and which of them may have changed in this epoch. The invariant: a used page counts as
// changed unless it has stayed protected since the last cut. After construction it is safe in the handler, and for any
// thread that is passing the gate or has closed it.
class DirtyPages {
 public:
  explicit DirtyPages(AddressRange heap) : heap_(heap) {}

  const PageBitmap& used() const { return used_; }
  bool is_young(Address address) const { return young_.test(address); }
  const PageBitmap& unchanged() const { return unchanged_; }
  // Those that counted as changed in the last epoch.
  const PageBitmap& last_changed() const { return last_changed_; }
  // Those whose first touch has been logged or given up.
  const PageBitmap& touched() const { return touched_; }

  // Must come before the pages can be written.
  void note_changed(AddressRange pages) { unchanged_.clear(pages); }
  // True once for each page in each epoch.
  bool claim_first_touch(Address address) { return !touched_.test_and_set(address); }
  void give_up_first_touches(AddressRange pages) { touched_.set(pages); }

  void set_used(const Gate::Closed& closed, std::span<const format::Space> spaces, std::span<const format::Gap> gaps);
  void clear_used(const Gate::Closed& /*closed*/) { used_.clear(heap_); }
  // Call with all used pages protected, once the previous epoch's changes have been taken.
  void begin_epoch(const Gate::Closed& closed);
  void forget(const Gate::Closed& closed, AddressRange pages);

 private:
  AddressRange heap_;
  PageBitmap used_{heap_};
  PageBitmap young_{heap_};
  PageBitmap unchanged_{heap_};
  PageBitmap last_changed_{heap_};
  PageBitmap touched_{heap_};
};

}  // namespace heapreel::preload
