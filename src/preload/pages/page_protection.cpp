#include "preload/pages/page_protection.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <charconv>

#include "base/descriptor.h"
#include "format/used_pages.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

int64_t max_map_count() {
  const Descriptor file(::open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC));
  std::array<char, 24> text{};
  int64_t count = 65530;
  if (read(file.get(), text.data(), text.size()) > 0) std::from_chars(text.begin(), text.end(), count);
  return count;
}

bool set_protection(AddressRange range, int protection) {
  return mprotect(memory::as_pointer(range.begin), range.size(), protection) == 0;
}

}  // namespace

// We take at most half of the mappings: three eighths for single pages, and one for wide windows after that.
PageGuard::PageGuard(AddressRange heap)
    : heap_(heap),
      max_protected_runs_(std::max<int64_t>(max_map_count() * 3 / 16, 64)),
      safe_window_pages_(std::max<uint64_t>(512, std::bit_ceil(heap.size() / kPageSize * 3 / max_protected_runs_))) {}

AddressRange PageGuard::window(Address address, uint64_t pages) const {
  const uint64_t size = pages * kPageSize;
  const Address begin = heap_.begin + (address - heap_.begin) / size * size;
  return {begin, std::min(begin + size, heap_.end)};
}

bool PageGuard::open(AddressRange window) {
  const AddressRange with_neighbours{std::max(window.begin - kPageSize, heap_.begin),
                                     std::min(window.end + kPageSize, heap_.end)};
  const uint64_t runs_before = protected_.count_runs(protected_, with_neighbours);
  bool opened = true;
  // Memory that the VM has not committed must stay inaccessible.
  committed_.for_each_run([&](size_t index) { return committed_(index) & ~trapped_(index); }, window,
                          [&](AddressRange run) {
                            unchanged_.clear(run);
                            if (set_protection(run, PROT_READ | PROT_WRITE)) {
                              protected_.clear(run);
                            } else {
                              opened = false;
                            }
                          });
  protected_runs_ += static_cast<int64_t>(protected_.count_runs(protected_, with_neighbours) - runs_before);
  return opened;
}

bool PageGuard::open_around(Address address) {
  bool opened = false;
  committed_.for_each_run([&](AddressRange run) {
    if (!run.contains(address)) return;
    touched_.set(run);
    opened = open(run);
  });
  return opened;
}

void PageGuard::set_used(std::span<const format::Space> spaces, std::span<const format::Gap> gaps) {
  used_.assign([](size_t) { return uint64_t{0}; });
  format::for_each_used_run(spaces, gaps, [&](AddressRange run) { used_.set(run); });
  committed_.assign([&](size_t index) { return committed_(index) | used_(index); });
  touched_.assign([&](size_t index) { return touched_(index) & used_(index); });
  // If opening fails, the pages stay protected and the handler opens them.
  committed_.for_each_run([&](size_t index) { return committed_(index) & ~used_(index); }, heap_,
                          [&](AddressRange unused) {
                            if (protected_.count_runs(protected_, unused) > 0) open(unused);
                          });
}

bool PageGuard::protect(const auto& wanted) {
  bool done = true;
  protected_.for_each_run(wanted, heap_, [&](AddressRange run) {
    // One call covers all of a run's open pages: the kernel skips what is protected already.
    AddressRange open_span;
    protected_.for_each_run([&](size_t index) { return ~protected_(index); }, run,
                            [&](AddressRange part) {
                              open_span = {open_span.begin ? open_span.begin : part.begin, part.end};
                            });
    if (open_span.empty() || !done) return;
    protected_.set(open_span);
    done = set_protection(open_span, PROT_READ);
  });
  protected_runs_ = static_cast<int64_t>(protected_.count_runs(protected_, heap_));
  return done;
}

bool PageGuard::protect_all_used() {
  return protect(used_);
}

bool PageGuard::protect_untouched() {
  const auto untouched = [&](size_t index) { return used_(index) & ~touched_(index); };
  // A touched page that is protected again only faults once more, unlogged.
  const bool too_scattered = static_cast<int64_t>(used_.count_runs(untouched, heap_)) > max_protected_runs_;
  return too_scattered ? protect_all_used() : protect(untouched);
}

bool PageGuard::protect_page(Address page) {
  if (!set_protection(window(page, 1), PROT_READ)) return false;
  committed_.test_and_set(page);
  if (!protected_.test_and_set(page)) ++protected_runs_;
  return true;
}

void PageGuard::set_trapped(Address page, bool trapped) {
  trapped ? trapped_.set(window(page, 1)) : trapped_.clear(window(page, 1));
}

void PageGuard::begin_epoch() {
  unchanged_.assign(used_);
  touched_.assign([](size_t) { return uint64_t{0}; });
}

void PageGuard::forget(AddressRange range) {
  const AddressRange inside{std::max(range.begin, heap_.begin), std::min(range.end, heap_.end)};
  for (PageBitmap* bitmap : {&committed_, &used_, &protected_, &unchanged_, &touched_}) bitmap->clear(inside);
}

void PageGuard::open_all() {
  used_.clear(heap_);
  open(heap_);
}

}  // namespace heapreel::preload
