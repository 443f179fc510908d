#pragma once

#include "base/function_ref.h"
#include "preload/watch/private_pages.h"
#include "preload/x86/pending_store.h"
#include "snapshot/job.h"

namespace heapreel::preload {

// Heap pages that stay read-only, so that no thread's store can slip through. Each is replaced by shared memory, of
// which we hold a second, writable mapping. After construction it is safe in the handler.
class TrappedPages {
 public:
  static constexpr size_t kCapacity = snapshot::kMaxSharedPages;

  // Throws Error.
  TrappedPages(PageProtection& protection, DirtyPages& dirty, PrivatePages& private_pages);
  TrappedPages(const TrappedPages&) = delete;
  // All must have been released.
  ~TrappedPages();

  // Does nothing to a page that is trapped. False if there is no room or the kernel refuses.
  bool trap(const Gate::Closed& closed, Address page);
  // Turns those that are not `needed` back into ordinary protected pages.
  void release_unless(const Gate::Closed& closed, FunctionRef<bool(Address page)> needed);
  // Whether a page could not be released. It stays shared with our children, so their snapshots would be wrong.
  bool is_broken() const { return broken_; }

  // Opens the untrapped page that a store reaches into, if any. False if commit() could not do as the CPU does.
  bool prepare(const Gate::Closed& closed, const PendingStore& store);
  void commit(const Gate::Closed& closed, const PendingStore& store);

 private:
  char* alias_in(size_t slot) const { return aliases_.as<char>().data() + slot * kPageSize; }
  void* writable(Address address) const;

  PageProtection& protection_;
  DirtyPages& dirty_;
  PrivatePages& private_pages_;
  Mapping aliases_{kCapacity * kPageSize, Mapping::Sharing::kWithChildren};
  char* read_only_aliases_;
  std::array<Address, kCapacity> pages_{};
  size_t end_ = 0;  // No slot from here on is in use.
  bool broken_ = false;
};

}  // namespace heapreel::preload
