#include "analysis/history/change_search.h"

#include "analysis/history/instance_steps.h"
#include "analysis/history/path_steps.h"

namespace heapreel::analysis {
namespace {

Instant instant_of(const HistoryEntry& entry) {
  if (entry.logged) return entry.logged->instant;
  if (const auto& writer = entry.attribution.writer)
    return {entry.epoch, writer->collections, writer->time_ns, Instant::kFirstTouchLane, writer->address.value};
  return Instant::of_state(entry.epoch).in_phase(Instant::Phase::kFound);
}

// Where a history must start, to have the same entries from `epoch` on as a whole one. The first state that it reads
// has nothing to be compared with, and a store can be logged some epochs late.
uint64_t run_up_to(const Timeline& timeline, uint64_t epoch) {
  const format::Recording& recording = timeline.recording();
  const uint64_t first = timeline.first_epoch();
  if (epoch <= first + 1) return first;
  uint64_t start = epoch - 1;
  if (!recording.entry(epoch).has(format::Stream::kTraceStores)) return start;
  const uint64_t begin_ns = recording.entry(start).time_ns;
  while (start > first && recording.entry(start).time_ns + LateStores::kLongestStallNs >= begin_ns) --start;
  return start;
}

class ChangeSearch {
 public:
  ChangeSearch(const std::shared_ptr<Timeline>& timeline, const ChangeQuery& query, const Instant& from,
               Direction direction)
      : anchor_(timeline, query.anchor_epoch), query_(query), from_(from), direction_(direction) {}

  // False if the subject is an object that the epochs before these cannot have.
  bool read(uint64_t first, uint64_t last) {
    first_ = first;
    last_ = last;
    const uint64_t start = run_up_to(*anchor_.timeline(), first);
    if (!query_.subject.field) return read_path(start);
    read_instances(*query_.subject.field, start);
    return true;
  }

  std::optional<FoundChange> nearest;

 private:
  bool goes_on_after(uint64_t epoch) const { return epoch < last_ && !(nearest && direction_ == Direction::kForwards); }

  // A needless stop is better than a missed one, so kUndecided counts too.
  enum class Verdict : uint8_t { kFails, kHolds, kUndecided };

  Verdict verdict_on(hotspot::Value value, std::optional<std::partial_ordering> order) const {
    const Comparison& condition = *query_.condition;
    if (order && condition.is_satisfied_by(*order)) return Verdict::kHolds;
    // Some values, such as a Duration, are known only by a text that has no order.
    const bool lacks_order = order == std::partial_ordering::unordered && value.is_reference() && value.address() &&
                             condition.literal.kind == Literal::Kind::kString &&
                             condition.if_less != condition.if_greater;
    return lacks_order ? Verdict::kUndecided : Verdict::kFails;
  }

  Verdict verdict_on(const ValueSummary* logged) const {
    if (!query_.condition) return Verdict::kHolds;
    if (logged == nullptr) return Verdict::kFails;
    const auto order = logged->compare(query_.condition->literal);
    if (logged->too_short_for(query_.condition->literal) || (!order && logged->lacks_contents()))
      return Verdict::kUndecided;
    return verdict_on(logged->value, order);
  }

  Verdict verdict_in(const State& state, std::optional<hotspot::Value> value) const {
    if (!query_.condition) return Verdict::kHolds;
    if (!value) return Verdict::kFails;
    // A field of every instance is looked at only when its slot changes.
    const Contents contents = query_.subject.field ? Contents::kFixed : Contents::kAll;
    const auto order = compare(state.objects(), *value, query_.condition->literal, contents);
    return !order && brief_view(state, *value).is_mutable && query_.subject.field ? Verdict::kUndecided
                                                                                  : verdict_on(*value, order);
  }

  bool counts(const HistoryEntry& entry) const {
    if (query_.stores_only) return entry.logged && entry.attribution.writer;
    if (entry.logged && entry.logged->changes_nothing) return false;
    // Otherwise each new instance would hide the stores to the others.
    return !query_.subject.field || query_.condition || entry.cause() != HistoryEntry::Cause::kFirstSeen;
  }

  void offer(const HistoryEntry& entry, Verdict verdict) {
    if (verdict == Verdict::kFails) return;
    const Instant instant = instant_of(entry);
    if (entry.epoch < first_ || !comes_first(direction_, from_, instant) || !counts(entry)) return;
    if (nearest && !comes_first(direction_, instant, nearest->instant)) return;
    if (!nearest) nearest.emplace();
    nearest->instant = instant;
    nearest->entry = entry;
    // The state tells what such an object came to hold, and not what it held when it was stored.
    const bool is_judged_later = query_.condition && query_.condition->literal.kind != Literal::Kind::kNull &&
                                 !entry.logged && entry.attribution.writer && entry.value.is_mutable &&
                                 entry.owner != entry.value.address;
    nearest->is_undecided = verdict == Verdict::kUndecided || is_judged_later;
  }

  bool read_path(uint64_t start) {
    PathSteps steps(anchor_, query_.subject.path, start);
    std::optional<uint64_t> first_read;
    while (steps.advance()) {
      if (!first_read) first_read = steps.epoch();
      if (steps.epoch() > last_) break;
      while (const HistoryEntry* entry = steps.next_store()) offer(*entry, verdict_on(steps.logged_value()));
      const Sighting& now = steps.tracker().now;
      steps.visit_state_changes(
          [&](const HistoryEntry& entry) { offer(entry, verdict_in(*now.state, now.slots.value(0))); });
      if (!goes_on_after(steps.epoch())) break;
    }
    return first_read <= start || first_read < first_;
  }

  void read_instances(const InstanceField& field, uint64_t start) {
    InstanceSteps steps(anchor_, field, start);
    if (query_.condition) {
      steps.skip_traced_unless([this](hotspot::Value value) {
        return verdict_on(value, compare_primitive(value, query_.condition->literal)) != Verdict::kFails;
      });
    }
    while (steps.advance()) {
      while (const InstanceStore* store = steps.next_logged()) offer(*store->entry, verdict_on(store->value));
      if (steps.epoch() < first_) continue;
      steps.for_each_unexplained([&](const InstanceTracker::Difference& difference, hotspot::Value value) {
        const Verdict verdict = verdict_in(steps.tracker().now(), value);
        if (verdict != Verdict::kFails && (difference.old_value || query_.condition))
          offer(steps.entry_of(difference, value), verdict);
        return true;
      });
      if (!goes_on_after(steps.epoch())) break;
    }
  }

  const State anchor_;
  const ChangeQuery& query_;
  Instant from_;
  Direction direction_;
  uint64_t first_ = 0;
  uint64_t last_ = 0;
};

// Two lanes' stamps that are closer than this do not tell which store came first.
bool is_surely_apart(const Instant& one, const Instant& other) {
  constexpr uint64_t kStampErrorNs = 2'000'000;
  return one.lane == other.lane || one.collections != other.collections ||
         std::max(one.time_ns, other.time_ns) - std::min(one.time_ns, other.time_ns) > kStampErrorNs;
}

}  // namespace

std::optional<FoundChange> find_change(const std::shared_ptr<Timeline>& timeline, const ChangeQuery& query,
                                       const Instant& from, Direction direction, uint64_t last_epoch) {
  ChangeSearch search(timeline, query, from, direction);
  if (direction == Direction::kForwards) {
    search.read(from.epoch, last_epoch);
  } else if (query.subject.field) {
    // Finding the instances takes a walk of the first state that is read, so it is done once.
    search.read(last_epoch, from.epoch);
  } else {
    // A history only runs forwards, so it is read in ever longer stretches.
    for (uint64_t end = from.epoch + 1, length = 2; end > last_epoch && !search.nearest; length *= 4) {
      const uint64_t begin = end - std::min(length, end - last_epoch);
      if (!search.read(begin, end - 1)) break;
      end = begin;
    }
  }
  return std::move(search.nearest);
}

std::optional<LoggedValue> logged_value_at(const State& after, const Path& path, const Instant& instant) {
  if (after.epoch() == after.timeline()->first_epoch()) return std::nullopt;
  const protocol::WatchPath subject{path};
  PathSteps steps(after, subject, after.epoch() - 1);
  while (steps.advance() && steps.epoch() < after.epoch()) continue;
  const TrackedSlots& slots = steps.tracker().now.slots;
  if (slots.are_fields() || !slots.owner() || !steps.unwatched().empty()) return std::nullopt;

  // The value is known where the store before the instant left what the one after it found.
  std::optional<LoggedValue> value;
  bool follows_close_store = false;
  while (const HistoryEntry* entry = steps.next_logged()) {
    if (entry->link_uncertain && entry->owner != slots.owner()->address) continue;
    const Instant at = instant_of(*entry);
    const bool is_in_order = !entry->order_uncertain && is_surely_apart(at, instant);
    const bool is_sure = is_in_order && entry->logged && entry->attribution.writer;
    if (at > instant) {
      if (!is_sure || follows_close_store || entry->event == HistoryEntry::Event::kFirstSeen) return std::nullopt;
      if (!entry->old_value) return std::nullopt;
      return LoggedValue{*entry->old_value, entry->logged->old, at.collections};
    }
    value.reset();
    if (is_sure && entry->event != HistoryEntry::Event::kGone)
      value = {entry->value, entry->logged->value, at.collections};
    if (at == instant) return value;
    follows_close_store = !is_in_order;
  }
  bool is_explained = true;
  steps.visit_state_changes([&](const HistoryEntry&) { is_explained = false; });
  return is_explained ? value : std::nullopt;
}

}  // namespace heapreel::analysis
