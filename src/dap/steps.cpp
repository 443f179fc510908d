#include "dap/steps.h"

#include "analysis/history/watch_log.h"

namespace heapreel::dap {

Steps::Steps(SharedTimeline timeline)
    : timeline_(std::move(timeline)),
      is_traced_(std::ranges::any_of(timeline_->recording().epochs(),
                                     [](const auto& entry) { return entry.has(format::Stream::kTraceStores); })),
      watches_(analysis::watched_paths(timeline_->recording())) {}

std::optional<Stop> Steps::by_state(const Stop& from, Direction direction) const {
  const uint64_t epoch = from.instant.epoch;
  if (direction == Direction::kForwards && from.store) return stop_at_state(timeline_, epoch);
  if (epoch == end_towards(direction)) return std::nullopt;
  return stop_at_state(timeline_, direction == Direction::kForwards ? epoch + 1 : epoch - 1);
}

std::optional<Stop> Steps::by_store(const Stop& from, Direction direction) {
  if (!has_stores()) throw Error("this recording has no stores to step through: record with --trace or --watch");
  return is_traced_ ? to_traced_store(from, direction, end_towards(direction), {}) : to_watched_store(from, direction);
}

std::optional<Stop> Steps::to_traced_store(const Stop& from, Direction direction, uint64_t last_epoch,
                                           const analysis::StoreFilter& filter) {
  const format::Recording& recording = timeline_->recording();
  const bool forwards = direction == Direction::kForwards;
  for (uint64_t epoch = from.instant.epoch;; forwards ? ++epoch : --epoch) {
    const bool is_behind = forwards && epoch == from.instant.epoch && from.instant.is_at_state();
    if (!is_behind && recording.entry(epoch).has(format::Stream::kTraceStores)) {
      if (!order_ || order_->trace().epoch() != epoch) order_.emplace(recording, epoch);
      if (const analysis::TracedStore* store = order_->next(from.instant, direction, filter))
        return stop_at_store(from.state, order_->trace(), *store);
    }
    if (epoch == last_epoch) return std::nullopt;
  }
}

std::optional<Stop> Steps::to_watched_store(const Stop& from, Direction direction) const {
  std::optional<Stop> nearest;
  for (const std::string& watch : watches_) {
    const analysis::ChangeQuery query{
        .subject = {watch, protocol::WatchPath::parse(watch)}, .anchor_epoch = from.instant.epoch, .stores_only = true};
    const uint64_t last_epoch = nearest ? nearest->instant.epoch : end_towards(direction);
    const auto found = find_change(timeline_, query, from.instant, direction, last_epoch);
    if (found && (!nearest || comes_first(direction, found->instant, nearest->instant)))
      nearest = stop_at_change(timeline_, *found, watch);
  }
  return nearest;
}

}  // namespace heapreel::dap
