#include "preload/watch/trapped_pages.h"

#include <sys/mman.h>

#include <cerrno>

namespace heapreel::preload {

TrappedPages::TrappedPages(PageProtection& protection, DirtyPages& dirty, PrivatePages& private_pages)
    : protection_(protection),
      dirty_(dirty),
      private_pages_(private_pages),
      read_only_aliases_(
          static_cast<char*>(mremap(aliases_.as<char>().data(), 0, kCapacity * kPageSize, MREMAP_MAYMOVE))) {
  if (read_only_aliases_ == MAP_FAILED || mprotect(read_only_aliases_, kCapacity * kPageSize, PROT_READ) != 0) {
    throw Error(std::string("cannot watch, as memory cannot be mapped twice: ") + std::strerror(errno));
  }
}

TrappedPages::~TrappedPages() {
  munmap(read_only_aliases_, kCapacity * kPageSize);
}

bool TrappedPages::trap(const Gate::Closed& closed, Address page) {
  if (protection_.is_trapped(page)) return true;
  const size_t slot = std::ranges::find(pages_, Address()) - pages_.begin();
  if (broken_ || slot == kCapacity || !protection_.protect_page(closed, page)) return false;
  void* const place = memory::as_pointer(page);
  std::memcpy(alias_in(slot), place, kPageSize);

  // Noted first and forgotten last, as the program may fork at any moment, and its child releases what is noted.
  pages_[slot] = page;
  end_ = std::max(end_, slot + 1);
  // With an old size of 0 the source stays. Other threads and the kernel see the old page or the new, never a hole.
  if (mremap(read_only_aliases_ + slot * kPageSize, 0, kPageSize, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED) {
    pages_[slot] = {};
    return false;
  }
  protection_.set_trapped(closed, page, true);
  return true;
}

void TrappedPages::release_unless(const Gate::Closed& closed, FunctionRef<bool(Address)> needed) {
  for (Address& page : std::span(pages_).first(end_)) {
    if (!page || needed(page)) continue;
    protection_.set_trapped(closed, page, false);
    broken_ |= !private_pages_.replace(closed, page);
    page = {};
  }
  while (end_ > 0 && !pages_[end_ - 1]) --end_;
}

void* TrappedPages::writable(Address address) const {
  for (size_t slot = 0; slot < end_; ++slot) {
    if (pages_[slot] == address.page_floor()) return alias_in(slot) + address.page_offset();
  }
  return memory::as_pointer(address);
}

bool TrappedPages::prepare(const Gate::Closed& /*closed*/, const PendingStore& store) {
  for (Address page = store.begin.page_floor(); page < store.range().end; page += kPageSize) {
    const AddressRange whole{page, page + kPageSize};
    if (protection_.is_trapped(page) || !store.writes(whole)) continue;
    if (store.is_atomic || !protection_.heap().contains(page)) return false;
    dirty_.give_up_first_touches(whole);
    if (protection_.is_protected(page) && !protection_.open(whole)) return false;
  }
  return true;
}

// Word by word, so that readers see no torn field, and so that writers to an untrapped neighbour lose nothing.
void TrappedPages::commit(const Gate::Closed& /*closed*/, const PendingStore& store) {
  for (uint64_t offset = 0; offset < PendingStore::kSize; offset += sizeof(uint64_t)) {
    uint64_t mask = 0;
    for (uint64_t byte = 0; byte < sizeof mask; ++byte)
      mask |= store.written[offset + byte] ? uint64_t{0xff} << 8 * byte : 0;
    if (mask == 0) continue;
    const uint64_t value =
        format::item_at<uint64_t>(format::as_bytes(std::span(store.after)), offset / sizeof mask) & mask;
    dirty_.note_changed(protection_.window(store.begin + offset, 1));
    const std::atomic_ref word(*static_cast<uint64_t*>(writable(store.begin + offset)));
    for (uint64_t old = word; !word.compare_exchange_weak(old, (old & ~mask) | value);) {
    }
  }
}

}  // namespace heapreel::preload
