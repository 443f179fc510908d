#include "preload/epochs/pause_follower.h"

#include "base/clock.h"

namespace heapreel::preload {

void PauseFollower::count_collection(const Gate::Closed& closed) {
  state_.collections().end_pause(closed);
  if (Watcher* const watcher = watches_.watcher()) watcher->set_collections(closed, state_.collections().counted());
  logger_.forget_frames();
}

void PauseFollower::note_untracked_moves(const Gate::Closed& closed, uint64_t now) {
  const uint64_t time = now - state_.start_ns();
  if (!state_.collections().in_pause()) tracker_.begin_pause(used_.spaces(closed), time);
  count_collection(closed);
  used_.note_untracked_moves(closed);
  if (const Tracer::Barred barred(logs_.tracer); barred.tracer() != nullptr) {
    barred.tracer()->note_collection(barred);
    barred.tracer()->named_objects(barred).forget();
  }
  logs_.collections.put(format::Collection{state_.collections().counted(), format::CollectionKind::kFull, time, time});
}

void PauseFollower::note_unannounced_collections(const Gate::Closed& closed, uint64_t now) {
  for (uint32_t count = state_.collections().take_unannounced(closed); count > 0 && state_.is_started(); --count)
    note_untracked_moves(closed, now);
}

void PauseFollower::begin_pause() {
  const uint64_t now = now_ns();
  const Tracer::Barred& barred = barred_.emplace(logs_.tracer);
  const Gate::Closed closed(state_.gate());
  note_unannounced_collections(closed, now);
  vm_.heap.spaces(spaces_before_pause_);
  tracker_.begin_pause(spaces_before_pause_, now - state_.start_ns());
  state_.collections().begin_pause(closed, spaces_before_pause_);
  if (barred.tracer() != nullptr) barred.tracer()->named_objects(barred).begin_pause(spaces_before_pause_);
  watches_.tell(closed, [&](Watcher& watcher) { watcher.begin_pause(closed); });
  add_tracking_ns(now_ns() - now);
}

format::CollectionKind PauseFollower::end_pause(uint64_t now) {
  const Gate::Closed closed(state_.gate());
  count_collection(closed);
  used_.survey_spaces(closed);
  NamedObjects* named = nullptr;
  if (barred_ && barred_->tracer() != nullptr) {
    barred_->tracer()->note_collection(*barred_);
    named = &barred_->tracer()->named_objects(*barred_);
  }
  TouchYield& yield = faults_.young_yield(closed);
  const std::vector<Address> sample = yield.lasting_addresses();
  tracker_.follow_sample(sample);
  const auto kind = tracker_.end_pause(spaces_before_pause_, used_.spaces(closed), logs_.writes.take_recent(), named,
                                       now - state_.start_ns());
  if (kind != format::CollectionKind::kOther) {
    used_.note_moves(closed);
    yield.note_survivors(tracker_.sampled_survivors(), kind == format::CollectionKind::kYoung ? sample.size() : 0);
    yield.start_over();
  }
  watches_.tell(closed, [&](Watcher& watcher) { watcher.end_pause(closed, kind != format::CollectionKind::kYoung); });
  return kind;
}

void PauseFollower::protect_after_pause(uint64_t since) {
  const Gate::Closed closed(state_.gate());
  if (state_.has_ended()) return;
  used_.survey(closed);
  used_.protect_untouched(closed);
  add_tracking_ns(now_ns() - since);
  state_.wake_scheduler();
}

}  // namespace heapreel::preload
