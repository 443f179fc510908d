#include "preload/epochs/cutter.h"

#include "base/clock.h"
#include "base/ranges.h"

namespace heapreel::preload {
namespace {

using format::Cause;

// Time for an OutOfMemoryError to unwind main, so that no state of an emptied heap follows the full one.
constexpr uint64_t kUnwindingNs = 2'000'000'000;

}  // namespace

bool Cutter::cut(const Cut& request, Wait wait) {
  const Lock lock = saver_.lock(wait);
  if (!lock) return false;
  if (!saver_.collect_child(lock, wait)) {
    saver_.skip_cut(lock, request.cause, request.mark);
    return false;
  }
  if (request.cause == Cause::kClock && saver_.is_resting(lock, now_ns())) {
    clock_.note_other_cut(now_ns());
    return false;
  }

  const Tracer::Barred barred(logs_.tracer);
  if (barred.tracer() != nullptr) barred.tracer()->flush(barred);
  // Protect first, then fork: native code in a critical section keeps writing, and must wait at the gate from here on.
  const Gate::Closed closed(state_.gate());
  if (state_.has_ended() || !(state_.is_started() || request.cause == Cause::kStart)) return false;
  watches_.tell(closed, [&](Watcher& watcher) { watcher.end_epoch(closed); });
  const uint64_t now = now_ns();
  const OverheadBudget::Pages pages = choose_pages(lock, closed, request, now);
  OverheadBudget& overhead = saver_.overhead(lock);
  if (request.is_optional && !overhead.affords(pages, now)) {
    clock_.look_again(now);
    return false;
  }
  // A program that is held writes nothing, so nothing is copied. One that is dying must not run on.
  const bool hold = request.outside_safepoint || !saver_.has_room_to_copy(lock, pages.all);
  if (hold && wait == Wait::kNo) {
    clock_.note_other_cut(now);
    return false;
  }
  fix_state(lock, closed, request, now);

  overhead.note_cut(pages, request.is_optional, now, saver_.uncommitted(lock));
  snapshot::Job job = end_epoch(lock, barred, closed, request, now);
  job.program_waits = hold || request.cause == Cause::kExit;
  const PageBitmap& forked = saver_.fork_child(lock, job, hold);
  used_.begin_epoch(closed, forked);
  saver_.note_pause_end(lock);
  if (request.outside_safepoint) {
    saver_.await_last_child(lock);
  } else if (hold) {
    saver_.outwait_child(lock);
  }
  follow_cut(closed, request, now);
  if (barred.tracer() != nullptr) barred.tracer()->sites().set_switch(state_.is_recording());
  state_.wake_scheduler();
  return true;
}

OverheadBudget::Pages Cutter::choose_pages(const Lock& lock, const Gate::Closed& closed, const Cut& request,
                                           uint64_t now) {
  used_.survey(closed);
  pauses_.note_unannounced_collections(closed, now);
  // Traced stores are read against the states, to dead objects too.
  const bool must_be_whole = keeps_garbage_ || request.cause != Cause::kClock || logs_.tracer != nullptr;
  const std::span<const AddressRange> newborn = used_.choose_newborn(closed, must_be_whole);
  const DirtyPages& pages = used_.pages(closed);
  return {saver_.choose_pages(lock, pages.used(), pages.unchanged(), newborn), total_size(newborn) / kPageSize};
}

// After this no used page can change, and every move of an object before it is accounted for.
void Cutter::fix_state(const Lock& lock, const Gate::Closed& closed, const Cut& request, uint64_t now) {
  if (request.outside_safepoint) {
    // Threads may have linked newer objects in before the protection stopped them.
    used_.protect_all(closed);
    choose_pages(lock, closed, request, now);
  }
  const bool after_gap = request.cause == Cause::kStart && saver_.last_cause(lock) != Cause{};
  if (after_gap) saver_.uncommitted(lock).flags |= format::IndexEntry::kAfterGap;
  if (after_gap || (request.outside_safepoint && state_.collections().in_pause()))
    pauses_.note_untracked_moves(closed, now);
  used_.protect_all(closed);
  if (self_check_) used_.hash_pages(closed);
  pauses_.note_state(closed);
}

snapshot::Job Cutter::end_epoch(const Lock& lock, const Tracer::Barred& barred, const Gate::Closed& closed,
                                const Cut& request, uint64_t now) {
  format::IndexEntry& counts = saver_.uncommitted(lock);
  faults_.end_epoch(closed, counts);
  counts.tracking_ns += pauses_.take_tracking_ns(closed);
  snapshot::Job job{
      .mark = request.mark, .roots = request.roots.value_or(""), .pause_start_ns = request.pause_start_ns};
  logs_.hand_over(closed, job);
  job.marks = logs_.mark_rules.describe(request.requester);
  if (barred.tracer() != nullptr) barred.tracer()->end_epoch(barred, counts, job);
  job.entry = counts;
  used_.describe(closed, job);
  job.entry.cause = request.cause;
  job.entry.time_ns = now - state_.start_ns();
  if (request.roots) job.entry.flags |= format::IndexEntry::kExactRoots;
  if (request.outside_safepoint) job.entry.flags |= format::IndexEntry::kOutsideSafepoint;
  return job;
}

void Cutter::follow_cut(const Gate::Closed& closed, const Cut& request, uint64_t now) {
  using Ending = format::Ending::Kind;
  if (request.cause == Cause::kClock) {
    clock_.note_scheduled_cut(now);
  } else {
    clock_.note_other_cut(now);
  }
  if (request.cause == Cause::kOutOfMemory) clock_.hold_until(now_ns() + kUnwindingNs);
  if (request.cause == Cause::kStart || request.cause == Cause::kStop) {
    state_.set_started(closed, request.cause == Cause::kStart);
    state_.ending().write(state_.is_started() ? Ending::kRunning : Ending::kStoppedByCommand);
  }
  // Other threads may still collect, and no state may follow this one.
  if (request.cause == Cause::kExit || request.outside_safepoint) state_.end(closed, "");
  watches_.tell(closed,
                [&](Watcher& watcher) { watcher.begin_epoch(closed, state_.is_started(), now - state_.start_ns()); });
  if (!state_.is_started()) used_.open_all(closed);
}

}  // namespace heapreel::preload
