#include "preload/watch/trapped_pages.h"

#include <sys/mman.h>

#include <cerrno>

namespace heapreel::preload {
namespace {

bool protect_page(void* page, int protection) {
  return mprotect(page, kPageSize, protection) == 0;
}

// With a `size` of 0 the source stays, and must be shared memory. Other threads see the old page or the new, no hole.
bool map_over(void* source, size_t size, void* target) {
  return mremap(source, size, kPageSize, MREMAP_MAYMOVE | MREMAP_FIXED, target) != MAP_FAILED;
}

// Only the very page that was taken out merges with its neighbours again, which spares the process's mappings. Before
// Linux 5.7 a fresh one must do.
void* set_aside(void* page) {
  void* const original = mremap(page, kPageSize, kPageSize, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, nullptr);
  if (original != MAP_FAILED || errno != EINVAL) return original;
  return mmap(nullptr, kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

}  // namespace

TrappedPages::TrappedPages(PageProtection& protection, DirtyPages& dirty)
    : protection_(protection),
      dirty_(dirty),
      read_only_aliases_(
          static_cast<char*>(mremap(aliases_.as<char>().data(), 0, kCapacity * kPageSize, MREMAP_MAYMOVE))) {
  if (read_only_aliases_ == MAP_FAILED || mprotect(read_only_aliases_, kCapacity * kPageSize, PROT_READ) != 0) {
    throw Error(std::string("cannot watch, as memory cannot be mapped twice: ") + std::strerror(errno));
  }
}

bool TrappedPages::trap(const Gate::Closed& closed, Address page) {
  if (protection_.is_trapped(page)) return true;
  auto* const entry = std::ranges::find(entries_, Address(), &Entry::page);
  if (broken_ || entry == entries_.end() || !protection_.protect_page(closed, page)) return false;
  void* const place = memory::as_pointer(page);
  std::memcpy(alias_of(*entry), place, kPageSize);

  // For a moment the place is empty. Readers must fault then, and wait at the gate.
  void* const original = protect_page(place, PROT_NONE) ? set_aside(place) : MAP_FAILED;
  if (original == MAP_FAILED) {
    protect_page(place, PROT_READ);
    return false;
  }
  *entry = {page, original};
  if (!map_over(read_only_aliases_ + (entry - entries_.begin()) * kPageSize, 0, place)) {
    // The page is a mapping of its own by now, so this much cannot fail.
    if (!put_back(*entry) && protect_page(place, PROT_READ | PROT_WRITE))
      std::memcpy(place, alias_of(*entry), kPageSize);
    protect_page(place, PROT_READ);
    return false;
  }
  end_ = std::max<size_t>(end_, entry - entries_.begin() + 1);
  protection_.set_trapped(closed, page, true);
  return true;
}

bool TrappedPages::put_back(Entry& entry) {
  const Address page = std::exchange(entry.page, Address());
  if (!protect_page(entry.original, PROT_READ | PROT_WRITE)) return false;
  std::memcpy(entry.original, alias_of(entry), kPageSize);
  return protect_page(entry.original, PROT_READ) && map_over(entry.original, kPageSize, memory::as_pointer(page));
}

void TrappedPages::release_unless(const Gate::Closed& closed, FunctionRef<bool(Address)> needed) {
  for (Entry& entry : std::span(entries_).first(end_)) {
    if (!entry.page || needed(entry.page)) continue;
    protection_.set_trapped(closed, entry.page, false);
    broken_ |= !put_back(entry);
  }
  while (end_ > 0 && !entries_[end_ - 1].page) --end_;
}

void* TrappedPages::writable(Address address) const {
  for (const Entry& entry : std::span(entries_).first(end_)) {
    if (entry.page == address.page_floor()) return alias_of(entry) + address.page_offset();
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
