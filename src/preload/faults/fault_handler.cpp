#include "preload/faults/fault_handler.h"

#include "base/clock.h"
#include "base/covering.h"
#include "memory/live_memory.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

constexpr uint64_t kLongestFaultNs = FaultBudget::kLongestFaultNs;
constexpr uint64_t kNarrowWindowPages = FaultBudget::kNarrowWindowPages;
constexpr uint64_t kWideWindowPages = FaultBudget::kWideWindowPages;

}  // namespace

FaultHandler::FaultHandler(const protocol::RecorderOptions& options, const hotspot::HeapSurvey& heap, PageGuard& guard,
                           WriteLogger& logger, Watcher* watcher, uint64_t start_ns, sem_t& wake, EndingFile& ending)
    : heap_(heap),
      guard_(guard),
      logger_(logger),
      watcher_(watcher),
      wake_(wake),
      ending_(ending),
      exact_(options.exact),
      start_ns_(start_ns),
      budget_(options.interval.count(), start_ns) {}

void FaultHandler::install() {
  installed_ = this;
  pthread_atfork(nullptr, nullptr, [] {
    installed()->gate_.reset();
    installed()->stopped_ = true;
    if (installed()->watcher_ != nullptr) installed()->watcher_->release_all();
  });
}

bool FaultHandler::handle(Address address, ucontext_t& context) {
  // A jump into the heap faults too, and opening the page would not end that.
  if (!guard_.heap().contains(address) || guard_.heap().contains(Address(context.uc_mcontext.gregs[REG_RIP])))
    return false;
  if (guard_.is_trapped(address)) {
    handle_trapped_store(address, context);
    return true;
  }
  const bool by_collector = logger_.on_collector_thread();
  if (exact_ && !by_collector && guard_.is_short_of_mappings()) {
    const Gate::Closed closed(gate_);
    if (guard_.is_short_of_mappings() && !guard_.protect_all_used()) stop("cannot protect the heap");
  }

  const Gate::Passing passing(gate_);
  if (!guard_.guards(address)) return false;
  if (guard_.is_trapped(address)) return true;
  // A watch has had the page out of its place for a moment.
  if (faulted_on_read(context)) return open(guard_.window(address, 1), address);
  if (stopped_) return open(guard_.window(address, kWideWindowPages), address);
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
  if (guard_.open(window)) return true;
  // Most likely the program itself has used up the mappings.
  coarsened_ = true;
  return guard_.open_around(address);
}

bool FaultHandler::handle_collector_fault(Address address, const ucontext_t& context, uint64_t now) {
  // Young spaces are about to be emptied. In old ones, each page that is opened must be hashed at the next cut. Outside
  // a pause the program runs too, and its first touch of an open page goes unseen.
  const format::Space* const space = covering(spaces_in_pause_, address);
  const bool young = space != nullptr && space->young();
  const uint64_t pages = guard_.is_short_of_mappings() ? guard_.safe_window_pages()
                         : !in_pause_                  ? 1
                         : young                       ? kWideWindowPages
                                                       : kNarrowWindowPages;
  const AddressRange window = guard_.window(address, pages);
  logger_.log_collector_write({.time_ns = now - start_ns_,
                               .address = address,
                               .collections = collections_,
                               .thread_id = static_cast<uint32_t>(gettid()),
                               .pc = Address(context.uc_mcontext.gregs[REG_RIP]),
                               .window = window});
  if (!in_pause_ && !reprotection_wanted_.exchange(true)) sem_post(&wake_);
  return open(window, address);
}

uint64_t FaultHandler::program_window_pages(uint64_t now) const {
  if (exact_) return 1;
  return guard_.is_short_of_mappings() ? guard_.safe_window_pages() : budget_.window_pages(now);
}

format::Write FaultHandler::first_touch(Address address, uint64_t now, std::array<char, 64>& old_bytes) const {
  const size_t size = std::min(old_bytes.size(), kPageSize - address.page_offset());
  std::memcpy(old_bytes.data(), memory::as_pointer(address), size);
  return {.time_ns = now - start_ns_,
          .address = address,
          .collections = collections_ + unannounced_collections(),
          .old_bytes = {old_bytes.data(), size}};
}

bool FaultHandler::handle_program_fault(Address address, ucontext_t& context, uint64_t now) {
  const AddressRange window = guard_.window(address, program_window_pages(now));
  // Read before the claim: a thread that loses it opens the page at once.
  std::array<char, 64> old_bytes;
  const format::Write write = first_touch(address, now, old_bytes);
  const bool is_first = guard_.is_protected(address) && guard_.claim_first_touch(address);
  if (window.size() > kPageSize) {
    budget_.note_given_up(guard_.unchanged().count(window));
    guard_.give_up_first_touches(window);
    coarsened_ = true;
  }
  if (!is_first) return open(window, address);

  bool opened = false;
  const bool logged = logger_.log_write(write, context, in_pause_, [&] {
    walk_ns_ += std::min(now_ns() - now, kLongestFaultNs);
    return opened = open(window, address);
  });
  if (logged) ++first_touches_;
  if (!logged) coarsened_ = true;
  return opened;
}

// Whatever is not done here is done when the instruction runs again.
void FaultHandler::handle_trapped_store(Address address, ucontext_t& context) {
  const std::lock_guard turn(queue_);
  const Gate::Closed closed(gate_);
  if (!guard_.is_trapped(address) || faulted_on_read(context)) return;
  ++trapped_stores_;
  if (logger_.on_collector_thread() || !guard_.claim_first_touch(address)) {
    watcher_->run_store(address, context);
  } else {
    std::array<char, 64> old_bytes;
    format::Write write = first_touch(address, now_ns(), old_bytes);
    ucontext_t before{.uc_mcontext = context.uc_mcontext};
    write.compare_and_set = watcher_->run_store(address, context);
    if (logger_.log_write(write, before, false, [] { return false; })) ++first_touches_;
  }
  check_watcher();
}

void FaultHandler::check_watcher() {
  if (watcher_ == nullptr) return;
  if (watcher_->is_broken()) stop("cannot put back a watched page");
  if (watcher_->need() != Watcher::Need::kNothing) sem_post(&wake_);
}

void FaultHandler::note_remapping(AddressRange range) {
  if (watcher_ != nullptr) watcher_->note_remapping(range);
  check_watcher();
}

void FaultHandler::begin_pause(std::span<const format::Space> spaces) {
  in_pause_ = true;
  spaces_in_pause_ = spaces;
}

uint32_t FaultHandler::take_unannounced_collections() {
  const uint32_t count = unannounced_collections();
  known_vm_collections_ += count;
  return count;
}

void FaultHandler::end_pause() {
  known_vm_collections_ = heap_.moving_collections();
  in_pause_ = false;
  spaces_in_pause_ = {};
  ++collections_;
  if (watcher_ != nullptr) watcher_->set_collections(collections_);
  logger_.forget_frames();
}

void FaultHandler::end_epoch(format::IndexEntry& entry) {
  entry.collections = collections_;
  entry.first_touches += first_touches_.exchange(0);
  entry.program_faults += program_faults_.exchange(0);
  entry.collector_faults += collector_faults_.exchange(0);
  entry.trapped_stores += trapped_stores_.exchange(0);
  entry.fault_ns += fault_ns_.exchange(0);
  entry.walk_ns += walk_ns_.exchange(0);
  if (coarsened_.exchange(false)) entry.flags |= format::IndexEntry::kCoarsened;
  budget_.end_epoch(now_ns());
  logger_.forget_frames();
}

void FaultHandler::stop(std::string_view why) {
  if (stopped_.exchange(true)) return;
  if (watcher_ != nullptr) watcher_->release_all();
  guard_.open_all();
  if (why.empty()) return;
  ending_.write(format::Ending::Kind::kFailed, why);
  complain({"recording stopped: ", why});
}

}  // namespace heapreel::preload
