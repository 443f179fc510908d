#pragma once

#include "base/page_bitmap.h"
#include "format/records.h"

namespace heapreel::preload {

// Write-protects heap pages, and knows which are. The invariant: a used page counts as changed unless it has stayed
// protected since the last cut. After construction it is safe in the handler. Methods that fail return false.
class PageGuard {
 public:
  explicit PageGuard(AddressRange heap);

  AddressRange heap() const { return heap_; }
  const PageBitmap& used() const { return used_; }
  const PageBitmap& unchanged() const { return unchanged_; }
  // Pages that a watch holds, and that are never opened.
  const PageBitmap& trapped() const { return trapped_; }
  bool is_trapped(Address address) const { return trapped_.test(address); }

  // ---- While passing the gate

  // Whether a write here could have faulted only because of us.
  bool guards(Address address) const { return committed_.test(address); }
  bool is_protected(Address address) const { return protected_.test(address); }

  // True once for each page in each epoch.
  bool claim_first_touch(Address address) { return !touched_.test_and_set(address); }
  void give_up_first_touches(AddressRange window) { touched_.set(window); }

  // The aligned stretch of `pages` pages that holds `address`.
  AddressRange window(Address address, uint64_t pages) const;
  bool open(AddressRange window);
  // Opens all that adjoins `address`, which needs no new mapping.
  bool open_around(Address address);

  // Each protected stretch costs two of the process's limited mappings.
  bool is_short_of_mappings() const { return protected_runs_ > max_protected_runs_; }
  // With windows this wide, the mappings cannot run out.
  uint64_t safe_window_pages() const { return safe_window_pages_; }

  // ---- With the gate closed

  // Takes note of what is in use now, and opens what no longer is.
  void set_used(std::span<const format::Space> spaces, std::span<const format::Gap> gaps);
  // Protects the used pages that the program has not touched in this epoch.
  bool protect_untouched();
  bool protect_all_used();
  // Call after protect_all_used(), once the previous epoch's changes have been taken.
  void begin_epoch();
  // For any page that holds a live object, even one that was made since the last survey.
  bool protect_page(Address page);
  void set_trapped(Address page, bool trapped);
  // For a store that reached a trapped page by another way.
  void note_written(Address address) { unchanged_.clear(window(address, 1)); }
  // The range was mapped afresh.
  void forget(AddressRange range);
  void open_all();

 private:
  bool protect(const auto& wanted);

  AddressRange heap_;
  PageBitmap committed_{heap_};  // Has been in use since it was last mapped.
  PageBitmap used_{heap_};
  PageBitmap protected_{heap_};
  PageBitmap unchanged_{heap_};
  PageBitmap touched_{heap_};
  PageBitmap trapped_{heap_};
  std::atomic<int64_t> protected_runs_ = 0;  // Approximate between two calls of protect().
  int64_t max_protected_runs_;
  uint64_t safe_window_pages_;
};

}  // namespace heapreel::preload
