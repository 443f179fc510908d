#include "preload/epochs/recorder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "format/used_pages.h"
#include "memory/live_memory.h"
#include "preload/epochs/output_directory.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using format::Cause;
using Outcome = snapshot::Snapshotter::Outcome;

// Logs take address space up front, and memory only as they fill.
constexpr uint64_t kUsualLogSize = 64 << 20;
constexpr uint64_t kWatchLogSize = 256 << 20;
constexpr uint64_t kChildPollNs = 5'000'000;
// Lets a burst of the collector's writes finish, rather than protect pages under it.
constexpr uint64_t kReprotectionDelayNs = 5'000'000;
// Time for an OutOfMemoryError to unwind main, so that no state of an emptied heap follows the full one.
constexpr uint64_t kUnwindingNs = 2'000'000'000;

bool is_requested(Cause cause) {
  return cause == Cause::kStart || cause == Cause::kStop || cause == Cause::kMark;
}

std::string notice_of_loss(Cause cause, const std::string* mark) {
  if (mark != nullptr) return "the state at mark '" + *mark + "' was lost";
  return cause == Cause::kExit || cause == Cause::kCrash ? std::string("the state at ") + name_of(cause) + " was lost"
                                                         : "";
}

format::Run describe_run(const hotspot::Vm& vm, const protocol::RecorderOptions& options, const std::string& jdk) {
  return {.recorder_version = HEAPREEL_VERSION,
          .start_unix_ns = now_ns(CLOCK_REALTIME),
          .jdk = jdk,
          .collector = vm.heap.collector(),
          .heap = vm.heap.reserved(),
          .interval_ns = static_cast<uint64_t>(options.interval.count()),
          .exact = options.exact,
          .self_check = options.self_check,
          .at_gc = options.at_gc};
}

}  // namespace

Recorder::Recorder(const hotspot::Vm& vm, const protocol::RecorderOptions& options, const std::string& jdk, sem_t& wake)
    : vm_(vm),
      options_(options),
      start_ns_(now_ns()),
      wake_(wake),
      writes_(options.exact ? 4 * kUsualLogSize + vm.heap.reserved().size() / 2 : kUsualLogSize),
      collections_(kUsualLogSize),
      moves_(kUsualLogSize + vm.heap.reserved().size() / 16),
      watches_(options.watches.empty() ? kPageSize : kWatchLogSize),
      watcher_(options.watches.empty()
                   ? nullptr
                   : std::make_unique<Watcher>(vm, objects_, options_.watches, guard_, watches_, start_ns_)),
      snapshotter_(vm, ending_.create_in(create_recording(options, describe_run(vm, options, jdk), vm.layout)),
                   options.max_size) {
  clock_.note_collection(start_ns_);
  faults_.install();
}

void Recorder::fail_to_protect() {
  throw Error(std::string("cannot protect the heap: ") + std::strerror(errno));
}

void Recorder::attempt(FunctionRef<void()> work) {
  try {
    if (!faults_.stopped()) work();
  } catch (const std::exception& error) {
    const Gate::Closed closed(faults_.gate());
    faults_.stop(error.what());
  }
}

bool Recorder::collect_child(Wait wait) {
  waiting_for_child_ = wait == Wait::kUntilDone;
  const Outcome outcome = snapshotter_.collect(wait);
  waiting_for_child_ = false;
  if (outcome == Outcome::kCommitted) {
    for (RecordLog* log : {&writes_, &collections_, &moves_, &watches_}) log->drop_committed();
    uncommitted_ = {};
    faults_.budget().note_saved(snapshotter_.last_committed());
    if (is_requested(last_cause_)) requested_epoch_ = snapshotter_.epochs() - 1;
  }
  if (outcome == Outcome::kLost) {
    last_cause_ = Cause::kClock;
    if (!lost_mark_notice_.empty()) complain({lost_mark_notice_});
  }
  return outcome != Outcome::kBusy;
}

void Recorder::survey() {
  vm_.heap.spaces(spaces_);
  vm_.heap.gaps(spaces_, gaps_);
  guard_.set_used(spaces_, gaps_);
  prefaulter_.note_used(guard_.used());
}

void Recorder::hash_used_pages() {
  self_check_.clear();
  format::for_each_used_run(spaces_, gaps_, [&](AddressRange run) {
    for (Address page = run.begin; page < run.end; page += kPageSize) {
      self_check_.push_back(hash_page(memory::as_pointer(page)));
    }
  });
}

// On the VM thread inside a safepoint, unless the request says otherwise. False if the cut was put off.
bool Recorder::cut(const Cut& request, Wait wait) {
  std::unique_lock lock(child_mutex_, std::defer_lock);
  if (wait == Wait::kUntilDone) lock.lock();
  if (!(lock || lock.try_lock()) || !collect_child(wait)) return false;

  // Protect first, then fork: native code in a critical section keeps writing, and must wait at the gate from here on.
  const Gate::Closed closed(faults_.gate());
  if (has_ended() || !(started_ || request.cause == Cause::kStart)) return false;
  tell_watcher([](Watcher& watcher) { watcher.end_epoch(); });
  const uint64_t now = now_ns();
  survey();
  // A program that is held writes nothing, so nothing is copied. One that is dying must not run on.
  const uint64_t pages = snapshotter_.choose_pages(guard_.used(), guard_.unchanged());
  const bool hold = request.outside_safepoint || !headroom_.suffices(pages * kPageSize);
  if (hold && wait == Wait::kNo) {
    clock_.note_other_cut(now);
    return false;
  }
  if (request.outside_safepoint) {
    // Threads may have linked newer objects in before the protection stopped them.
    if (!guard_.protect_all_used()) fail_to_protect();
    survey();
    snapshotter_.choose_pages(guard_.used(), guard_.unchanged());
  }
  note_unannounced_collections(now);
  const bool after_gap = request.cause == Cause::kStart && last_cause_ != Cause{};
  if (after_gap) uncommitted_.flags |= format::IndexEntry::kAfterGap;
  if (after_gap || (request.outside_safepoint && faults_.in_pause())) note_untracked_moves(now);
  if (!guard_.protect_all_used()) fail_to_protect();
  if (options_.self_check) hash_used_pages();
  tracker_.note_state(spaces_);

  faults_.end_epoch(uncommitted_);
  uncommitted_.tracking_ns += std::exchange(tracking_ns_, 0);
  snapshot::Job job{.entry = uncommitted_,
                    .spaces = spaces_,
                    .gaps = gaps_,
                    .used = &guard_.used(),
                    .shared = &guard_.trapped(),
                    .self_check = self_check_,
                    .mark = request.mark,
                    .writes = writes_.hand_over(),
                    .collections = collections_.hand_over(),
                    .moves = moves_.hand_over(),
                    .watches = watches_.hand_over(),
                    .roots = request.roots.value_or(""),
                    .program_waits = hold || request.cause == Cause::kExit,
                    .pause_start_ns = request.pause_start_ns};
  job.entry.cause = request.cause;
  job.entry.time_ns = now - start_ns_;
  if (request.roots) job.entry.flags |= format::IndexEntry::kExactRoots;
  if (request.outside_safepoint) job.entry.flags |= format::IndexEntry::kOutsideSafepoint;
  for (const format::Space& space : spaces_) job.entry.used_bytes += space.range.size();
  for (const format::Gap& gap : gaps_) job.entry.used_bytes -= gap.range.size();

  lost_mark_notice_ = notice_of_loss(request.cause, request.mark);
  const bool forked = snapshotter_.fork_child(job);
  last_cause_ = forked ? request.cause : Cause::kClock;
  if (is_requested(request.cause)) requested_epoch_.reset();
  if (!forked && !lost_mark_notice_.empty()) complain({lost_mark_notice_, ": cannot fork"});
  guard_.begin_epoch();
  prefaulter_.note_forked(snapshotter_.forked());
  snapshotter_.note_pause_end();
  if (hold) collect_child(Wait::kUntilDone);
  follow_cut(request, now);
  sem_post(&wake_);
  return true;
}

// With the gate still closed.
void Recorder::follow_cut(const Cut& request, uint64_t now) {
  request.cause == Cause::kClock ? clock_.note_scheduled_cut(now) : clock_.note_other_cut(now);
  if (request.cause == Cause::kOutOfMemory) clock_.hold_until(now_ns() + kUnwindingNs);
  if (request.cause == Cause::kStart || request.cause == Cause::kStop) {
    started_ = request.cause == Cause::kStart;
    ending_.write(started_ ? Ending::kRunning : Ending::kStoppedByCommand);
  }
  // Other threads may still collect, and no state may follow this one.
  if (request.cause == Cause::kExit || request.outside_safepoint) faults_.stop("");
  tell_watcher([&](Watcher& watcher) { watcher.begin_epoch(started_, now - start_ns_); });
  if (!started_) guard_.open_all();
}

// With the gate closed.
void Recorder::tell_watcher(FunctionRef<void(Watcher&)> tell) {
  if (watcher_ && !has_ended()) tell(*watcher_);
  faults_.check_watcher();
}

void Recorder::note_class_prepared(std::string_view signature) {
  if (!watcher_ || !watcher_->may_start_at(signature)) return;
  const Gate::Closed closed(faults_.gate());
  tell_watcher([](Watcher& watcher) { watcher.note_class_prepared(); });
}

void Recorder::rearm_watches(JNIEnv* env) {
  if (watcher_->need() == Watcher::Need::kRearming) {
    const Gate::Closed closed(faults_.gate());
    return tell_watcher([](Watcher& watcher) { watcher.rearm(); });
  }
  const std::lock_guard request(request_mutex_);
  safepoint_->run(env, [&] {
    const Gate::Closed closed(faults_.gate());
    note_unannounced_collections(now_ns());
    tell_watcher([](Watcher& watcher) { watcher.catch_up(); });
  });
}

void Recorder::protect_untouched() {
  const Gate::Closed closed(faults_.gate());
  if (faults_.in_pause()) return;
  faults_.clear_reprotection_request();
  if (!guard_.protect_untouched()) fail_to_protect();
}

void Recorder::cut_on_clock(JNIEnv* env) {
  const std::lock_guard request(request_mutex_);
  const uint64_t asked = now_ns();
  if (!is_recording() || asked < clock_.deadline() || clock_.awaits_collection(asked, vm_.heap.eden_fill())) return;
  safepoint_->run(env, [&] {
    // A collection may have come first, and brought its own cut.
    if (clock_.is_due_after_collection(now_ns())) attempt([&] { cut({Cause::kClock, asked}, Wait::kNo); });
  });
}

void Recorder::sleep_until(uint64_t time_ns) {
  const timespec time = to_timespec(time_ns);
  sem_clockwait(&wake_, CLOCK_MONOTONIC, &time);
}

void Recorder::keep_time(JNIEnv* env) {
  if (!is_recording()) return sleep_until(EpochClock::kNever);
  attempt([&] {
    std::unique_lock lock(child_mutex_);
    const bool idle = collect_child(Wait::kNo);
    lock.unlock();

    const uint64_t now = now_ns();
    const auto watches_need_arming = [&] { return watcher_ && watcher_->need() != Watcher::Need::kNothing; };
    if (now >= reprotect_at_) {
      reprotect_at_ = EpochClock::kNever;
      if (watches_need_arming()) rearm_watches(env);
      protect_untouched();
    }
    if (faults_.wants_reprotection() || watches_need_arming())
      reprotect_at_ = std::min(reprotect_at_, now + kReprotectionDelayNs);
    if (idle && now >= clock_.deadline()) return cut_on_clock(env);
    if (idle && prefaulter_.prefault_some()) return;
    sleep_until(std::min(reprotect_at_, idle ? clock_.deadline() : now + kChildPollNs));
  });
}

}  // namespace heapreel::preload
