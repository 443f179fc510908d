// What the recorder does around the collector's pauses.

#include "base/clock.h"
#include "preload/epochs/recorder.h"

namespace heapreel::preload {

using format::Cause;

// Readers take this for a full collection, across which they match objects and trust no address.
void Recorder::note_untracked_moves(uint64_t now) {
  if (!faults_.in_pause()) tracker_.begin_pause(spaces_, now - start_ns_);
  faults_.end_pause();
  collections_.put(
      format::Collection{faults_.collections(), format::CollectionKind::kFull, now - start_ns_, now - start_ns_});
}

// Inside a safepoint, with the gate closed.
void Recorder::note_unannounced_collections(uint64_t now) {
  for (uint32_t count = faults_.take_unannounced_collections(); count > 0 && started_; --count)
    note_untracked_moves(now);
}

void Recorder::begin_pause() {
  if (!started_) return;
  attempt([&] {
    if (options_.at_gc) cut({Cause::kBeforeGc, now_ns()}, Wait::kUntilDone);
    const uint64_t now = now_ns();
    const Gate::Closed closed(faults_.gate());
    note_unannounced_collections(now);
    vm_.heap.spaces(spaces_before_pause_);
    tracker_.begin_pause(spaces_before_pause_, now - start_ns_);
    faults_.begin_pause(spaces_before_pause_);
    tell_watcher([](Watcher& watcher) { watcher.begin_pause(); });
    tracking_ns_ += now_ns() - now;
  });
}

format::CollectionKind Recorder::track_collection(uint64_t now) {
  const Gate::Closed closed(faults_.gate());
  faults_.end_pause();
  vm_.heap.spaces(spaces_);
  const auto kind = tracker_.end_pause(spaces_before_pause_, spaces_, writes_.take_recent(), now - start_ns_);
  tell_watcher([&](Watcher& watcher) { watcher.end_pause(kind != format::CollectionKind::kYoung); });
  return kind;
}

void Recorder::end_pause() {
  attempt([&] {
    if (!faults_.in_pause()) return;
    const uint64_t now = now_ns();
    const bool emptied_eden = track_collection(now) != format::CollectionKind::kOther;
    if (emptied_eden) clock_.note_collection(now);
    const uint64_t tracked = now_ns();
    tracking_ns_ += tracked - now;

    if (options_.at_gc && cut({Cause::kAfterGc, tracked}, Wait::kUntilDone)) return;
    const bool is_due = emptied_eden && !request_is_waiting_ && clock_.is_due_after_collection(now);
    if (is_due && cut({Cause::kClock, tracked}, Wait::kNo)) return;

    const Gate::Closed closed(faults_.gate());
    if (faults_.stopped()) return;
    survey();
    if (!guard_.protect_untouched()) fail_to_protect();
    tracking_ns_ += now_ns() - tracked;
    sem_post(&wake_);
  });
}

}  // namespace heapreel::preload
