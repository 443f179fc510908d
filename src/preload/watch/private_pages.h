#pragma once

#include "preload/pages/page_protection.h"

namespace heapreel::preload {

// Turns a trapped page back into private memory. The kernel may be reading the page for a system call, so it is never
// out of its place: a copy is moved over it.
//
// A copy cannot merge with the VM's mapping around it, and mappings are limited. So after the first kMostLonePages the
// page's whole window is replaced, from a twin mapping that is kept. Whatever comes from one twin does merge.
// It outlives each recording, as its mappings do. After construction it is safe in the handler.
class PrivatePages {
 public:
  explicit PrivatePages(PageProtection& protection) : protection_(protection) {}

  // The page must be protected, and stays so. False if the kernel refuses.
  bool replace(const Gate::Closed& closed, Address page);
  // The VM maps over the range.
  void forget(const Gate::Closed& closed, AddressRange range);

 private:
  static constexpr size_t kMostLonePages = 1024;

  bool replace_window(const Gate::Closed& closed, Address page);
  bool replace_from_twin(AddressRange run);

  PageProtection& protection_;
  const AddressRange heap_ = protection_.heap();
  const uint64_t window_size_ = protection_.safe_window_pages() * kPageSize;
  Mapping twins_{(heap_.size() / window_size_ + 1) * sizeof(char*)};
  PageBitmap from_twin_{heap_};
  PageBitmap lone_{heap_};
  size_t lone_pages_ = 0;
};

}  // namespace heapreel::preload
