#pragma once

#include "base/function_ref.h"
#include "preload/pages/dirty_pages.h"

namespace heapreel::preload {

// Write-protects heap pages, and knows which are. It tells DirtyPages of each page before it opens it. After
// construction it is safe in the handler. Methods that fail return false.
class PageProtection {
 public:
  PageProtection(AddressRange heap, DirtyPages& dirty);

  AddressRange heap() const { return heap_; }
  // Pages that a watch holds, and that are never opened.
  const PageBitmap& trapped() const { return trapped_; }
  bool is_trapped(Address address) const { return trapped_.test(address); }

  // ---- While passing the gate, or with it closed

  // Whether a write here could have faulted only because of us.
  bool guards(Address address) const { return committed_.test(address); }
  bool is_protected(Address address) const { return protected_.test(address); }
  uint64_t protected_pages(AddressRange within) const { return protected_.count(within); }

  // The aligned stretch of `pages` pages that holds `address`.
  AddressRange window(Address address, uint64_t pages) const;
  bool open(AddressRange window);
  // Opens all that adjoins `address`, which needs no new mapping.
  bool open_around(Address address);

  // Each protected stretch costs two of the process's limited mappings.
  bool is_short_of_mappings() const { return protected_runs_ > max_protected_runs_; }
  // With windows this wide, the mappings cannot run out.
  uint64_t safe_window_pages() const { return safe_window_pages_; }

  // ---- Protecting

  // Call after DirtyPages::set_used(). Opens what is no longer in use.
  void follow_used(const Gate::Closed& closed);
  // Protects the used pages that the program has not touched in this epoch.
  bool protect_untouched(const Gate::Closed& closed);
  bool protect_all_used(const Gate::Closed& closed);
  // The first stretch from `from` on whose used pages lie in many mappings. Empty if there is none. It needs no gate.
  AddressRange find_splintered(Address from) const;
  // Protects its used pages, which joins those mappings.
  bool join(const Gate::Closed& closed, AddressRange splintered);
  // For any page that holds a live object, even one that was made since the last survey.
  bool protect_page(const Gate::Closed& closed, Address page);
  // Keeps a committed range read-only while `work` runs, or else does not run it.
  void hold_still(const Gate::Closed& closed, AddressRange range, FunctionRef<void()> work);
  void set_trapped(const Gate::Closed& closed, Address page, bool trapped);
  // The range was mapped afresh, which drops both protection and contents.
  void forget(const Gate::Closed& closed, AddressRange range);
  void open_all(const Gate::Closed& closed);

 private:
  bool protect(const Gate::Closed& closed, const auto& wanted, AddressRange within);

  AddressRange heap_;
  DirtyPages& dirty_;
  PageBitmap committed_{heap_};  // Has been in use since it was last mapped.
  PageBitmap protected_{heap_};
  PageBitmap trapped_{heap_};
  std::atomic<int64_t> protected_runs_ = 0;  // Approximate between two calls of protect().
  int64_t max_protected_runs_;
  uint64_t safe_window_pages_;
};

}  // namespace heapreel::preload
