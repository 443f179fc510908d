#include "preload/epochs/scheduler.h"

#include "base/clock.h"

namespace heapreel::preload {
namespace {

using format::Cause;

constexpr uint64_t kChildPollNs = 5'000'000;
constexpr uint64_t kBudgetPollNs = 250'000'000;
constexpr uint64_t kTraceCutRetryNs = 100'000'000;
// Lets a burst of the collector's writes finish, rather than protect pages under it.
constexpr uint64_t kReprotectionDelayNs = 5'000'000;

}  // namespace

void Scheduler::rearm_watches(JNIEnv* env) {
  if (watches_.need() == Watcher::Need::kRearming) {
    const Gate::Closed closed(state_.gate());
    return watches_.tell(closed, [&](Watcher& watcher) { watcher.rearm(closed); });
  }
  const std::lock_guard request(queue_.turn);
  queue_.safepoint->run(env, [&] {
    const Tracer::Barred barred(tracer_);
    const Gate::Closed closed(state_.gate());
    pauses_.note_unannounced_collections(closed, now_ns());
    watches_.tell(closed, [&](Watcher& watcher) { watcher.catch_up(closed); });
  });
}

void Scheduler::protect_untouched() {
  const Gate::Closed closed(state_.gate());
  if (state_.collections().in_pause()) return;
  faults_.clear_reprotection_request(closed);
  used_.protect_untouched(closed);
}

// Each first touch split a mapping, and joining them is much of a cut's pause unless it is done while the program runs.
// The few pages that are written again before the cut fault once more.
void Scheduler::join_mappings() {
  for (AddressRange next = used_.find_splintered(heap_.reserved().begin); !next.empty();
       next = used_.find_splintered(next.end)) {
    const Gate::Closed closed(state_.gate());
    if (state_.collections().in_pause() || !state_.is_recording()) return;
    used_.join(closed, next);
  }
}

void Scheduler::cut_on_clock(JNIEnv* env) {
  const std::lock_guard request(queue_.turn);
  const uint64_t now = now_ns();
  if (!state_.is_recording() || now < clock_.deadline() || clock_.awaits_collection(now, heap_.eden_fill())) return;
  if (!saver_.overhead(saver_.lock()).is_set()) {
    join_mappings();
  } else if (const EpochSaver::Lock lock = saver_.lock(); !saver_.overhead(lock).may_afford(now)) {
    return clock_.look_again(now);
  }
  const uint64_t asked = now_ns();
  queue_.safepoint->run(env, [&] {
    // A collection may have come first, and brought its own cut.
    if (clock_.is_due_after_collection(now_ns())) state_.attempt([&] { cutter_.cut(Cut::on_clock(asked), Wait::kNo); });
  });
}

bool Scheduler::is_trace_log_filling() const {
  const Tracer* const tracer = tracer_;
  return tracer != nullptr && tracer->wants_cut();
}

void Scheduler::cut_for_trace_log(JNIEnv* env) {
  const std::lock_guard request(queue_.turn);
  const uint64_t asked = now_ns();
  bool is_cut = false;
  queue_.safepoint->run(env, [&] {
    state_.attempt([&] { is_cut = is_trace_log_filling() && cutter_.cut({Cause::kClock, asked}, Wait::kNo); });
  });
  if (is_cut) clock_.note_other_cut(now_ns());
  if (!is_cut) trace_cut_after_ = now_ns() + kTraceCutRetryNs;
}

void Scheduler::keep_time(JNIEnv* env) {
  if (!state_.is_recording()) return wake_.sleep_until(EpochClock::kNever);
  state_.attempt([&] {
    const bool idle = saver_.collect_child(saver_.lock(), Wait::kNo);
    const bool has_budget = saver_.overhead(saver_.lock()).is_set();

    const uint64_t now = now_ns();
    const auto watches_need_arming = [&] { return watches_.need() != Watcher::Need::kNothing; };
    if (now >= reprotect_at_) {
      reprotect_at_ = EpochClock::kNever;
      if (watches_need_arming()) rearm_watches(env);
      protect_untouched();
    }
    if (faults_.wants_reprotection() || watches_need_arming())
      reprotect_at_ = std::min(reprotect_at_, now + kReprotectionDelayNs);
    if (idle && now >= clock_.deadline()) return cut_on_clock(env);
    if (idle && is_trace_log_filling() && now >= trace_cut_after_) return cut_for_trace_log(env);
    if (idle && used_.prefault_some()) return;
    wake_.sleep_until(std::min({reprotect_at_, idle && !is_trace_log_filling() ? clock_.deadline() : now + kChildPollNs,
                                has_budget ? now + kBudgetPollNs : EpochClock::kNever}));
  });
}

void Scheduler::begin_pause() {
  if (!state_.is_started()) return;
  state_.attempt([&] {
    if (at_gc_) cutter_.cut({Cause::kBeforeGc, now_ns()}, Wait::kUntilDone);
    pauses_.begin_pause();
  });
}

void Scheduler::end_pause() {
  state_.attempt([&] {
    if (!state_.collections().in_pause()) return;
    const uint64_t now = now_ns();
    const bool emptied_eden = pauses_.end_pause(now) != format::CollectionKind::kOther;
    if (emptied_eden) clock_.note_collection(now);
    const uint64_t tracked = now_ns();
    pauses_.add_tracking_ns(tracked - now);

    if (at_gc_ && cutter_.cut({Cause::kAfterGc, tracked}, Wait::kUntilDone)) return;
    const bool is_due = emptied_eden && !queue_.request_is_waiting && clock_.is_due_after_collection(now);
    if (is_due && cutter_.cut(Cut::on_clock(tracked), Wait::kNo)) return;
    pauses_.protect_after_pause(tracked);
  });
  pauses_.admit_probes();
}

}  // namespace heapreel::preload
