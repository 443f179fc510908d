#include "analysis/state/spare_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>
#include <vector>

#include "analysis/state/relay.h"
#include "base/linux_abi.h"

namespace heapreel::analysis {
namespace {

constexpr uint64_t kHugePageSize = 2 << 20;
constexpr uint64_t kMostStockedPages = 96;
constexpr int kLeaveMapped = 4;  // MREMAP_DONTUNMAP, of Linux 5.7.

struct PageShelf {
  std::mutex mutex;
  int users = 0;
  std::vector<Address> pages;
  uint64_t pages_asked_for = 0;
  std::condition_variable changed;
};

PageShelf& page_shelf() {
  static PageShelf shelf;
  return shelf;
}

void* pointer_to(Address address) {
  return reinterpret_cast<void*>(address.value);
}

AddressRange huge_pages_in(AddressRange memory) {
  return {memory.begin + (0 - memory.begin.value) % kHugePageSize, memory.end - memory.end.value % kHugePageSize};
}

// One at a time, as a call cannot span mappings, and each page that has moved is one.
bool move_huge_page(Address from, Address to, int flags) {
  return mremap(pointer_to(from), kHugePageSize, kHugePageSize, MREMAP_MAYMOVE | MREMAP_FIXED | flags,
                pointer_to(to)) != MAP_FAILED;
}

void unmap_range(AddressRange range) {
  if (!range.empty()) munmap(pointer_to(range.begin), range.size());
}

// Null if there is no memory.
Address fresh_huge_page() {
  void* const room = mmap(nullptr, 2 * kHugePageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return {};
  const AddressRange whole{Address::of(room), Address::of(room) + 2 * kHugePageSize};
  const Address page = huge_pages_in(whole).begin;
  unmap_range({whole.begin, page});
  unmap_range({page + kHugePageSize, whole.end});
  madvise(pointer_to(page), kHugePageSize, MADV_HUGEPAGE);
  for (Address next = page; next < page + kHugePageSize; next += kPageSize)
    *static_cast<volatile char*>(pointer_to(next)) = 0;
  return page;
}

// `is_done` is under the shelf's mutex.
void keep_stocked(PageShelf& shelf, const bool& is_done) {
  for (std::unique_lock lock(shelf.mutex);;) {
    shelf.changed.wait(
        lock, [&] { return is_done || shelf.pages.size() < std::min(shelf.pages_asked_for, kMostStockedPages); });
    if (is_done) return;
    lock.unlock();
    const Address page = fresh_huge_page();
    if (!page) return;
    lock.lock();
    shelf.pages.push_back(page);
  }
}

}  // namespace

SparePages::SparePages() {
  const std::lock_guard lock(page_shelf().mutex);
  ++page_shelf().users;
}

SparePages::~SparePages() {
  PageShelf& shelf = page_shelf();
  const std::lock_guard lock(shelf.mutex);
  if (--shelf.users > 0) return;
  for (const Address page : shelf.pages) unmap_range({page, page + kHugePageSize});
  shelf.pages.clear();
  shelf.pages_asked_for = 0;
}

void SparePages::stock_during(FunctionRef<void()> work) const {
  PageShelf& shelf = page_shelf();
  bool is_done = false;
  const auto finish = [&] {
    const std::lock_guard lock(shelf.mutex);
    is_done = true;
    shelf.changed.notify_all();
  };
  Relay().run(2, Relay::usable_cores(), [&](size_t job, size_t) {
    if (job == 1) return keep_stocked(shelf, is_done);
    try {
      work();
    } catch (...) {
      finish();
      throw;
    }
    finish();
  });
}

void SparePages::take_from(AddressRange memory) {
  const AddressRange pages = huge_pages_in(memory);
  PageShelf& shelf = page_shelf();
  const std::lock_guard lock(shelf.mutex);
  if (shelf.users == 0 || pages.empty()) return;
  const uint64_t size = pages.size() + kHugePageSize;
  void* const room = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return;
  const AddressRange whole{Address::of(room), Address::of(room) + size};
  Address place = huge_pages_in(whole).begin;
  unmap_range({whole.begin, place});
  for (Address page = pages.begin; page < pages.end; page += kHugePageSize, place += kHugePageSize) {
    if (!move_huge_page(page, place, kLeaveMapped)) {
      // A move that fails may have unmapped its destination, which could be another's by now.
      place += kHugePageSize;
      break;
    }
    shelf.pages.push_back(place);
  }
  unmap_range({place, whole.end});
}

void SparePages::give_to(AddressRange memory) {
  const AddressRange pages = huge_pages_in(memory);
  if (pages.empty()) return;
  madvise(pointer_to(pages.begin), pages.size(), MADV_HUGEPAGE);
  PageShelf& shelf = page_shelf();
  const std::lock_guard lock(shelf.mutex);
  shelf.pages_asked_for += pages.size() / kHugePageSize;
  shelf.changed.notify_all();
  for (Address page = pages.begin; page < pages.end && !shelf.pages.empty(); page += kHugePageSize) {
    if (!move_huge_page(shelf.pages.back(), page, 0)) {
      // As above, and then the array has a hole.
      if (madvise(pointer_to(page), kHugePageSize, MADV_NORMAL) != 0) throw std::bad_alloc();
      return;
    }
    shelf.pages.pop_back();
  }
}

}  // namespace heapreel::analysis
