#include "preload/faults/fault_handler.h"

#include "base/clock.h"
#include "base/covering.h"
#include "memory/live_memory.h"
#include "preload/pages/prefault.h"
#include "preload/pages/raw_syscall.h"
#include "preload/x86/instruction.h"

namespace heapreel::preload {
namespace {

constexpr uint64_t kLongestFaultNs = FaultBudget::kLongestFaultNs;
constexpr uint64_t kNarrowWindowPages = FaultBudget::kNarrowWindowPages;
constexpr uint64_t kWideWindowPages = FaultBudget::kWideWindowPages;

}  // namespace

FaultHandler::FaultHandler(const protocol::RecorderOptions& options, RecordingState& state, PageProtection& protection,
                           DirtyPages& dirty, WriteLogger& logger, Watches& watches)
    : state_(state),
      protection_(protection),
      dirty_(dirty),
      logger_(logger),
      watches_(watches),
      exact_(options.exact),
      budget_(options.interval.count(), state.start_ns()) {}

bool FaultHandler::handle(Address address, ucontext_t& context) {
  if (protection_.is_trapped(address)) {
    handle_trapped_store(address, context);
    if (!logger_.on_collector_thread()) watches_.await_mark();
    return true;
  }
  const bool by_collector = logger_.on_collector_thread();
  if (exact_ && !by_collector && protection_.is_short_of_mappings()) {
    const Gate::Closed closed(state_.gate(), Gate::InHandler());
    if (protection_.is_short_of_mappings() && !protection_.protect_all_used(closed))
      state_.end(closed, "cannot protect the heap");
  }

  const Gate::Passing passing(state_.gate());
  if (!protection_.guards(address)) return false;
  if (protection_.is_trapped(address)) return true;
  if (state_.has_ended()) return open(protection_.window(address, kWideWindowPages), address);
  const uint64_t start = now_ns();
  const bool opened =
      by_collector ? handle_collector_fault(address, context, start) : handle_program_fault(address, context, start);
  ++(by_collector ? collector_faults_ : program_faults_);
  const uint64_t spent = now_ns() - start;
  fault_ns_ += by_collector ? spent : std::min(spent, kLongestFaultNs);
  if (!by_collector) budget_.note_fault(spent);
  return opened;
}

bool FaultHandler::open(AddressRange window, Address address) {
  if (protection_.open(window)) return true;
  // Most likely the program itself has used up the mappings.
  coarsened_ = true;
  return protection_.open_around(address);
}

bool FaultHandler::handle_collector_fault(Address address, const ucontext_t& context, uint64_t now) {
  // Young spaces are about to be emptied. In old ones, each page that is opened must be hashed at the next cut. Outside
  // a pause the program runs too, and its first touch of an open page goes unseen.
  const format::Space* const space = covering(collections_.spaces_in_pause(), address);
  const bool young = space != nullptr && space->young();
  const uint64_t pages = protection_.is_short_of_mappings() ? protection_.safe_window_pages()
                         : !collections_.in_pause()         ? 1
                         : young                            ? kWideWindowPages
                                                            : kNarrowWindowPages;
  const AddressRange window = protection_.window(address, pages);
  logger_.log_collector_write({.time_ns = now - state_.start_ns(),
                               .address = address,
                               .collections = collections_.counted(),
                               .thread_id = static_cast<uint32_t>(own_thread_id()),
                               .pc = Address(context.uc_mcontext.gregs[REG_RIP]),
                               .window = window});
  if (!collections_.in_pause() && !reprotection_wanted_.exchange(true)) state_.wake_scheduler();
  return open(window, address);
}

uint64_t FaultHandler::program_window_pages(Address address, uint64_t now) const {
  if (exact_) return 1;
  if (protection_.is_short_of_mappings()) return protection_.safe_window_pages();
  if (const uint64_t pages = budget_.window_pages(now); pages > 1) return pages;
  // The next collection changes every young page anyway. An old one is hashed for nothing, so a window must be busy.
  if (dirty_.is_young(address)) return young_yield_.is_barren() ? kNarrowWindowPages : 1;
  constexpr uint64_t kTouchesInBusyWindow = 3;
  return old_yield_.is_barren() &&
                 dirty_.touched().count(protection_.window(address, kNarrowWindowPages)) >= kTouchesInBusyWindow
             ? kNarrowWindowPages
             : 1;
}

void FaultHandler::note_yield(const format::Write& write, ucontext_t& context) {
  TouchYield::Touch touch{.address = write.address, .width = kWordSize};
  if (const auto moved = Instruction(context).moved_value()) {
    touch.stored = moved->value;
    touch.width = moved->width;
  }
  touch.width = std::min<size_t>(touch.width, write.old_bytes.size());
  std::memcpy(&touch.old, write.old_bytes.data(), touch.width);
  (dirty_.is_young(write.address) ? young_yield_ : old_yield_).note(touch);
}

format::Write FaultHandler::first_touch(Address address, uint64_t now, std::array<char, 64>& old_bytes) const {
  const size_t size = std::min(old_bytes.size(), kPageSize - address.page_offset());
  std::memcpy(old_bytes.data(), memory::as_pointer(address), size);
  return {.time_ns = now - state_.start_ns(),
          .address = address,
          .collections = collections_.counted() + collections_.unannounced(),
          .old_bytes = {old_bytes.data(), size}};
}

bool FaultHandler::handle_program_fault(Address address, ucontext_t& context, uint64_t now) {
  const AddressRange window = protection_.window(address, program_window_pages(address, now));
  // Read before the claim: a thread that loses it opens the page at once.
  std::array<char, 64> old_bytes;
  const format::Write write = first_touch(address, now, old_bytes);
  const bool is_first = protection_.is_protected(address) && dirty_.claim_first_touch(address);
  if (window.size() > kPageSize) {
    budget_.note_given_up(dirty_.unchanged().count(window));
    unlogged_pages_ += std::max<uint64_t>(protection_.protected_pages(window), 1) - 1;
    dirty_.give_up_first_touches(window);
    coarsened_ = true;
  }
  const bool was_all_changed = window.size() >= kWideWindowPages * kPageSize && budget_.writes_densely() &&
                               !dirty_.is_young(address) &&
                               dirty_.last_changed().count(window) * kPageSize == window.size();
  const auto open_window = [&] {
    const bool opened = open(window, address);
    if (was_all_changed) prefault(window);
    return opened;
  };
  if (!is_first) return open_window();

  if (!exact_) note_yield(write, context);
  bool opened = false;
  const bool logged = logger_.log_write(write, context, collections_.in_pause(), [&] {
    walk_ns_ += std::min(now_ns() - now, kLongestFaultNs);
    return opened = open_window();
  });
  if (logged) ++first_touches_;
  if (!logged) coarsened_ = true;
  return opened;
}

// Whatever is not done here is done when the instruction runs again.
void FaultHandler::handle_trapped_store(Address address, ucontext_t& context) {
  const StoreQueue::Turn turn(queue_);
  const Gate::Closed closed(state_.gate(), Gate::InHandler());
  if (!protection_.is_trapped(address)) return;
  ++trapped_stores_;
  if (logger_.on_collector_thread() || !dirty_.claim_first_touch(address)) {
    watches_.watcher()->run_store(closed, address, context);
  } else {
    std::array<char, 64> old_bytes;
    format::Write write = first_touch(address, now_ns(), old_bytes);
    ucontext_t before{.uc_mcontext = context.uc_mcontext};
    write.compare_and_set = watches_.watcher()->run_store(closed, address, context);
    if (logger_.log_write(write, before, false, [] { return false; })) ++first_touches_;
  }
  watches_.check(closed);
}

void FaultHandler::end_epoch(const Gate::Closed& /*closed*/, format::IndexEntry& entry) {
  entry.collections = collections_.counted();
  entry.first_touches += first_touches_.exchange(0);
  entry.unlogged_pages += unlogged_pages_.exchange(0);
  entry.program_faults += program_faults_.exchange(0);
  entry.collector_faults += collector_faults_.exchange(0);
  entry.trapped_stores += trapped_stores_.exchange(0);
  entry.fault_ns += fault_ns_.exchange(0);
  entry.walk_ns += walk_ns_.exchange(0);
  if (coarsened_.exchange(false)) entry.flags |= format::IndexEntry::kCoarsened;
  budget_.end_epoch(now_ns());
  young_yield_.start_over();
  old_yield_.start_over();
  logger_.begin_epoch();
}

}  // namespace heapreel::preload
