#include "preload/watch/private_pages.h"

#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "base/linux_abi.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

char* map_private(size_t size) {
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start != MAP_FAILED ? static_cast<char*>(start) : nullptr;
}

// Copies `run` to `offset` in a writable mapping, leaves that read-only, and moves the copy over `run`.
bool replace_through(std::span<char> mapping, size_t offset, AddressRange run, int flags) {
  void* const place = memory::as_pointer(run.begin);
  std::memcpy(&mapping[offset], place, run.size());
  return mprotect(mapping.data(), mapping.size(), PROT_READ) == 0 &&
         mremap(&mapping[offset], run.size(), run.size(), MREMAP_MAYMOVE | MREMAP_FIXED | flags, place) != MAP_FAILED;
}

bool replace_with_fresh(AddressRange run) {
  char* const fresh = map_private(run.size());
  if (fresh == nullptr) return false;
  const bool replaced = replace_through({fresh, run.size()}, 0, run, 0);
  if (!replaced) munmap(fresh, run.size());
  return replaced;
}

// What the VM has committed around `page`.
AddressRange readable_around(Address page, AddressRange within) {
  const memory::LiveMemory live;
  AddressRange run{page, page + kPageSize};
  while (run.begin > within.begin && live.load<char>(run.begin - kPageSize)) run.begin = run.begin - kPageSize;
  while (run.end < within.end && live.load<char>(run.end)) run.end += kPageSize;
  return run;
}

}  // namespace

bool PrivatePages::replace(const Gate::Closed& closed, Address page) {
  const AddressRange alone = protection_.window(page, 1);
  if (from_twin_.test(page)) return replace_from_twin(alone) || replace_with_fresh(alone);
  if (!lone_.test(page) && lone_pages_ >= kMostLonePages && replace_window(closed, page)) return true;
  if (!lone_.test_and_set(page)) ++lone_pages_;
  return replace_with_fresh(alone);
}

bool PrivatePages::replace_window(const Gate::Closed& closed, Address page) {
  bool has_page = false;
  const auto wanted = [&](size_t index) { return ~(from_twin_(index) | protection_.trapped()(index)); };
  from_twin_.for_each_run(wanted, readable_around(page, protection_.window(page, window_size_ / kPageSize)),
                          [&](AddressRange run) {
                            protection_.hold_still(closed, run, [&] {
                              const bool replaced = replace_from_twin(run) || replace_with_fresh(run);
                              if (replaced) lone_.clear(run);
                              has_page |= replaced && run.contains(page);
                            });
                          });
  return has_page;
}

// Fails before Linux 5.7, which has no MREMAP_DONTUNMAP.
bool PrivatePages::replace_from_twin(AddressRange run) {
  // With a page to spare, since a mapping that is moved whole loses its kinship with what was taken from it.
  const size_t size = window_size_ + kPageSize;
  char*& twin = twins_.as<char*>()[(run.begin - heap_.begin) / window_size_];
  if (twin == nullptr) twin = map_private(size);
  if (twin == nullptr || mprotect(twin, size, PROT_READ | PROT_WRITE) != 0) return false;
  if (!replace_through({twin, size}, (run.begin - heap_.begin) % window_size_, run, MREMAP_DONTUNMAP)) {
    munmap(std::exchange(twin, nullptr), size);
    return false;
  }
  from_twin_.set(run);
  return true;
}

void PrivatePages::forget(const Gate::Closed& /*closed*/, AddressRange range) {
  const AddressRange inside{std::max(range.begin, heap_.begin), std::min(range.end, heap_.end)};
  from_twin_.clear(inside);
  lone_.clear(inside);
}

}  // namespace heapreel::preload
