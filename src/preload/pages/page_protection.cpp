#include "preload/pages/page_protection.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <charconv>

#include "base/descriptor.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

// Few enough that a fault does not wait long for the gate.
constexpr uint64_t kJoinedPages = 512;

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
PageProtection::PageProtection(AddressRange heap, DirtyPages& dirty)
    : heap_(heap),
      dirty_(dirty),
      max_protected_runs_(std::max<int64_t>(max_map_count() * 3 / 16, 64)),
      safe_window_pages_(std::max<uint64_t>(512, std::bit_ceil(heap.size() / kPageSize * 3 / max_protected_runs_))) {}

AddressRange PageProtection::window(Address address, uint64_t pages) const {
  const uint64_t size = pages * kPageSize;
  const Address begin = heap_.begin + (address - heap_.begin) / size * size;
  return {begin, std::min(begin + size, heap_.end)};
}

bool PageProtection::open(AddressRange window) {
  const AddressRange with_neighbours{std::max(window.begin - kPageSize, heap_.begin),
                                     std::min(window.end + kPageSize, heap_.end)};
  const uint64_t runs_before = protected_.count_runs(protected_, with_neighbours);
  bool opened = true;
  // Memory that the VM has not committed must stay inaccessible.
  committed_.for_each_run([&](size_t index) { return committed_(index) & ~trapped_(index); }, window,
                          [&](AddressRange run) {
                            dirty_.note_changed(run);
                            if (set_protection(run, PROT_READ | PROT_WRITE)) {
                              protected_.clear(run);
                            } else {
                              opened = false;
                            }
                          });
  protected_runs_ += static_cast<int64_t>(protected_.count_runs(protected_, with_neighbours) - runs_before);
  return opened;
}

bool PageProtection::open_around(Address address) {
  bool opened = false;
  committed_.for_each_run([&](AddressRange run) {
    if (!run.contains(address)) return;
    dirty_.give_up_first_touches(run);
    opened = open(run);
  });
  return opened;
}

void PageProtection::follow_used(const Gate::Closed& /*closed*/) {
  const PageBitmap& used = dirty_.used();
  committed_.assign([&](size_t index) { return committed_(index) | used(index); });
  // If opening fails, the pages stay protected and the handler opens them.
  committed_.for_each_run([&](size_t index) { return committed_(index) & ~used(index); }, heap_,
                          [&](AddressRange unused) {
                            if (protected_.count_runs(protected_, unused) > 0) open(unused);
                          });
}

bool PageProtection::protect(const Gate::Closed& /*closed*/, const auto& wanted, AddressRange within) {
  const uint64_t runs_before = within == heap_ ? protected_runs_.load() : protected_.count_runs(protected_, within);
  bool done = true;
  protected_.for_each_run(wanted, within, [&](AddressRange run) {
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
  protected_runs_ += static_cast<int64_t>(protected_.count_runs(protected_, within) - runs_before);
  return done;
}

bool PageProtection::protect_all_used(const Gate::Closed& closed) {
  return protect(closed, dirty_.used(), heap_);
}

AddressRange PageProtection::find_splintered(Address from) const {
  constexpr uint64_t kFewestRuns = 8;
  for (AddressRange stretch; from < heap_.end; from = stretch.end) {
    stretch = window(from, kJoinedPages);
    if (protected_.count_runs(protected_, stretch) >= kFewestRuns) return stretch;
  }
  return {};
}

bool PageProtection::join(const Gate::Closed& closed, AddressRange splintered) {
  return protect(closed, dirty_.used(), splintered);
}

bool PageProtection::protect_untouched(const Gate::Closed& closed) {
  const PageBitmap& used = dirty_.used();
  const auto untouched = [&](size_t index) { return used(index) & ~dirty_.touched()(index); };
  // A touched page that is protected again only faults once more, unlogged.
  const bool too_scattered = static_cast<int64_t>(used.count_runs(untouched, heap_)) > max_protected_runs_;
  return too_scattered ? protect_all_used(closed) : protect(closed, untouched, heap_);
}

bool PageProtection::protect_page(const Gate::Closed& /*closed*/, Address page) {
  if (!set_protection(window(page, 1), PROT_READ)) return false;
  committed_.test_and_set(page);
  if (!protected_.test_and_set(page)) ++protected_runs_;
  return true;
}

void PageProtection::hold_still(const Gate::Closed& /*closed*/, AddressRange range, FunctionRef<void()> work) {
  committed_.set(range);
  if (set_protection(range, PROT_READ)) work();
  // If this fails, the handler opens them.
  protected_.for_each_run([&](size_t index) { return ~protected_(index); }, range,
                          [](AddressRange run) { set_protection(run, PROT_READ | PROT_WRITE); });
}

void PageProtection::set_trapped(const Gate::Closed& /*closed*/, Address page, bool trapped) {
  if (trapped) {
    trapped_.set(window(page, 1));
  } else {
    trapped_.clear(window(page, 1));
  }
}

void PageProtection::forget(const Gate::Closed& closed, AddressRange range) {
  const AddressRange inside{std::max(range.begin, heap_.begin), std::min(range.end, heap_.end)};
  committed_.clear(inside);
  protected_.clear(inside);
  dirty_.forget(closed, inside);
}

void PageProtection::open_all(const Gate::Closed& closed) {
  dirty_.clear_used(closed);
  open(heap_);
}

}  // namespace heapreel::preload
