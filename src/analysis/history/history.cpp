#include "analysis/history/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/history/changed_elements.h"
#include "analysis/history/watch_advice.h"
#include "analysis/history/watch_replay.h"

namespace heapreel::analysis {
namespace {

using EntryVisitor = FunctionRef<void(const HistoryEntry&)>;

// Goes through the epochs for one question, with the evidence of both the watches and the states.
class Inquiry {
 public:
  Inquiry(const State& anchor, const protocol::WatchPath& subject)
      : tracker(anchor, subject), replay(anchor.timeline()->recording(), subject, tracker), advice_(subject, tracker) {}

  // What the state that ends the epoch shows of a slot.
  HistoryEntry state_entry(HistoryEntry::Event event, uint64_t key) {
    HistoryEntry entry = tracker.slot_entry(event, key);
    Attribution& found = entry.attribution;
    entry.watch = replay.watch_of(key);
    if (replay.speaks_for(key) && event != HistoryEntry::Event::kGone) {
      found = found.doubted(replay.excuse());
    }
    advise(entry, [&] { return advice_.path_for(key); });
    return entry;
  }

  // The path's own value, where that is a whole object.
  HistoryEntry whole_entry(HistoryEntry::Event event) {
    HistoryEntry entry = tracker.value_entry(event);
    advise(entry, [] { return std::string(); });
    return entry;
  }

  // Replays the tracker's epoch, as WatchReplay::run() does.
  bool replay_epoch(WatchReplay::Visitor visit, SpanVisitor unwatched) {
    watch_had_gap_ = false;
    const auto take_entry = [&](const HistoryEntry& entry, const ValueSummary* value) {
      if (entry.cause() != HistoryEntry::Cause::kUnknown) return visit(entry, value);
      HistoryEntry advised = entry;
      advise(advised, [] { return std::string(); });
      return visit(advised, value);
    };
    const auto take_span = [&](const UnwatchedSpan& span) {
      watch_had_gap_ = true;
      unwatched(span);
    };
    return replay.run(take_entry, take_span);
  }

  // The changes between the two states that no watch has accounted for.
  void visit_state_changes(EntryVisitor visit) {
    const TrackedSlots& before = tracker.before.slots;
    const TrackedSlots& now = tracker.now.slots;
    if (before.are_fields() && now.are_fields()) return visit_changed_fields(visit);
    if (before.are_fields()) return visit(tracker.slot_entry(HistoryEntry::Event::kGone, 0));
    if (now.are_fields()) return visit(tracker.value_entry(HistoryEntry::Event::kFirstSeen));
    uint64_t key = 0;
    const auto earlier = before.slot(0);
    const auto later = now.slot(0);
    const uint32_t shared = std::min(before.count(), now.count());
    if (shared > 1 && earlier && later && earlier->type == later->type) {
      visit_changed_elements({earlier->address, later->address, shared, later->type}, 0, 1, visit);
      key = shared;
    }
    for (; key < std::max(before.count(), now.count()); ++key) visit_change(key, visit);
    // A watch may have seen slots that neither state has.
    for (const uint64_t beyond : replay.keys_from(key)) visit_change(beyond, visit);
  }

  PathTracker tracker;
  WatchReplay replay;

 private:
  void advise(HistoryEntry& entry, FunctionRef<std::string()> find_path) const {
    const bool is_change = entry.cause() == HistoryEntry::Cause::kUnknown;
    if (entry.attribution.writer || (!is_change && !entry.watch.empty())) return;
    const Obstacle obstacle = !is_change            ? Obstacle::kNoChange
                              : entry.after_gap     ? Obstacle::kStopped
                              : entry.watch.empty() ? Obstacle::kNotLogged
                              : watch_had_gap_      ? Obstacle::kWatchGap
                                                    : Obstacle::kCollector;
    entry.rerun = choose_rerun(*tracker.now.state, entry.watch.empty() ? find_path() : entry.watch, obstacle);
  }

  // An element's key is `first_key`, and `key_step` more for each one before it.
  void visit_changed_elements(const ElementRun& run, uint64_t first_key, uint64_t key_step, EntryVisitor visit) {
    // What a watch saw last can differ from the state, though the two states are the same.
    const std::vector<uint64_t> watched = replay.keys_from(first_key);
    auto next = watched.begin();
    const auto visit_watched_below = [&](uint64_t end) {
      for (; next != watched.end() && *next < end; ++next) visit_change(*next, visit);
    };
    changed_elements_.for_each(*tracker.before.state, *tracker.now.state, run, [&](uint32_t index) {
      const uint64_t key = first_key + index * key_step;
      visit_watched_below(key);
      if (next != watched.end() && *next == key) ++next;
      visit_change(key, visit);
    });
    visit_watched_below(first_key + run.count * key_step);
  }

  void visit_changed_fields(EntryVisitor visit) {
    const hotspot::ObjectReader& reader = tracker.now.state->objects();
    const auto& object = tracker.now.slots.owner();
    if (!object) return;
    const bool is_class = reader.mirrored_class(*object) != nullptr;
    const Address old_address = tracker.before.destination->value.address();
    if (const hotspot::ClassInfo& type = *object->type; type.is_array()) {
      const ElementRun run{old_address + type.base_size, object->address + type.base_size, object->length,
                           type.element_type};
      return visit_changed_elements(run, type.base_size, reader.size_of(type.element_type), visit);
    }
    if (old_address == object->address && replay.keys_from(0).empty() &&
        is_untouched(*tracker.now.state, object->range()))
      return;
    reader.for_each_slot(*object, [&](const hotspot::Slot& slot) {
      if (slot.field != nullptr && (slot.field->injected || slot.field->is_static() != is_class)) return;
      const uint64_t key = slot.address - object->address;
      const auto earlier = tracker.before.state->objects().read({old_address + key, slot.type});
      const auto later = reader.read(slot);
      if (earlier && later) visit_change(key, earlier, later, visit);
    });
  }

  void visit_change(uint64_t key, EntryVisitor visit) {
    visit_change(key, tracker.before.slots.value(key), tracker.now.slots.value(key), visit);
  }

  void visit_change(uint64_t key, std::optional<hotspot::Value> earlier, std::optional<hotspot::Value> later,
                    EntryVisitor visit) {
    if (replay.speaks_for(key)) {
      if (const auto event = replay.unrecorded_change(key)) visit(state_entry(*event, key));
    } else if (!earlier || !later) {
      if (earlier || later)
        visit(state_entry(later ? HistoryEntry::Event::kFirstSeen : HistoryEntry::Event::kGone, key));
    } else if (const auto evidence = tracker.change_between(*earlier, *later)) {
      HistoryEntry entry = state_entry(HistoryEntry::Event::kChanged, key);
      entry.evidence = std::max(entry.evidence, *evidence);
      visit(entry);
    }
  }

  WatchAdvice advice_;
  ChangedElements changed_elements_;
  bool watch_had_gap_ = false;  // In this epoch, so far.
};

// Whoever first links an object in did not store what it holds, unless that is the putting of an object in a container.
bool is_only_a_start(const HistoryEntry& entry, const Path& path) {
  return entry.source == HistoryEntry::Source::kLinkStore && !(path.steps.back().field.empty() && entry.value.address);
}

HistoryEntry as_start(HistoryEntry entry) {
  Attribution& found = entry.attribution;
  found = {.lead = found.lead ? found.lead : found.writer, .reason = "it was so when the path first led to it"};
  return entry;
}

// As in Java, null and NaN differ from everything, and are neither less nor greater.
bool satisfies(std::partial_ordering order, const Comparison& comparison) {
  return std::is_lt(order)   ? comparison.if_less
         : std::is_gt(order) ? comparison.if_greater
         : std::is_eq(order) ? comparison.if_equal
                             : comparison.if_less && comparison.if_greater;
}

std::optional<HistoryEntry> first_entry_that_holds(const State& anchor, const Comparison& comparison,
                                                   SpanVisitor unwatched) {
  const protocol::WatchPath subject{comparison.path};
  Inquiry inquiry(anchor, subject);
  PathTracker& tracker = inquiry.tracker;
  std::optional<HistoryEntry> answer;
  std::string incomparable_type;
  bool ever_found = false;
  bool ever_compared = false;
  const auto holds = [&](hotspot::Value value, std::optional<std::partial_ordering> order) {
    ever_found = true;
    ever_compared |= order && value != hotspot::Value::of({});
    return order && satisfies(*order, comparison);
  };
  const auto try_watched = [&](const HistoryEntry& entry, const ValueSummary* summary) {
    if (summary == nullptr || tracker.now.slots.are_fields()) return true;
    const auto order = summary->compare(comparison.literal);
    if (summary->too_short_for(comparison.literal)) {
      ever_compared = true;
      unwatched({entry.watch, entry.epoch, entry.epoch, entry.time_ns, entry.time_ns,
                 "a stored text starts like this one, and the rest of it was not logged"});
    }
    if (!order) incomparable_type = entry.value.type;
    if (holds(summary->value, order)) answer = entry;
    return !answer;
  };

  while (tracker.advance()) {
    if (!inquiry.replay_epoch(try_watched, unwatched)) return answer;
    if (!tracker.now.destination) continue;
    const hotspot::Value value = tracker.now.destination->value;
    const auto order = compare(tracker.now.state->objects(), value, comparison.literal);
    if (!order) incomparable_type = brief_view(*tracker.now.state, value).type;
    if (!holds(value, order)) continue;
    const HistoryEntry::Event event =
        tracker.before.destination ? HistoryEntry::Event::kChanged : HistoryEntry::Event::kFirstSeen;
    if (tracker.now.slots.are_fields()) return inquiry.whole_entry(event);
    answer = inquiry.state_entry(event, 0);
    if (inquiry.replay.speaks_for(0) && !inquiry.replay.unrecorded_change(0)) {
      answer->attribution = {.reason = "what the watch logged of the value is not enough for this comparison"};
      answer->rerun = choose_rerun(*tracker.now.state, answer->watch, Obstacle::kValueCutOff);
    }
    return answer;
  }
  if (!ever_found) evaluate(anchor, comparison.path);
  if (ever_compared || incomparable_type.empty()) return std::nullopt;
  throw Error(fmt::format("{} is of type {}, which cannot be compared with that value", comparison.path.text,
                          incomparable_type));
}

}  // namespace

protocol::WatchPath parse_history_path(std::string_view text) {
  const size_t bracket = text.rfind('[');
  const bool is_range = bracket != std::string_view::npos && text.ends_with(']') &&
                        text.find("..", bracket) != std::string_view::npos &&
                        text.find_first_not_of("0123456789.", bracket + 1) == text.size() - 1;
  if (is_range && text.starts_with("0x"))
    throw Error("a range needs a path from a static field: give the array's bare address");
  return is_range ? protocol::WatchPath::parse(text) : protocol::WatchPath{Path::parse(text)};
}

HistoryEnd history(const State& anchor, const protocol::WatchPath& subject, HistoryVisitor visit) {
  Inquiry inquiry(anchor, subject);
  const Timeline& timeline = *anchor.timeline();
  HistoryEnd end;
  std::optional<uint64_t> previous_epoch;
  const auto pass_on = [&](const HistoryEntry& entry) {
    if (previous_epoch) end.gaps.add_stops(timeline.recording(), *previous_epoch + 1, entry.epoch);
    previous_epoch = entry.epoch;
    end.advice.add(entry.rerun);
    visit(std::exchange(end.gaps, {}), entry);
  };
  std::unordered_set<std::string> seen;
  const auto take = [&](const HistoryEntry& entry) {
    const bool is_first = entry.event == HistoryEntry::Event::kFirstSeen && seen.insert(entry.field).second;
    if (is_first && is_only_a_start(entry, subject.path)) return pass_on(as_start(entry));
    pass_on(entry);
  };
  const auto take_watched = [&](const HistoryEntry& entry, const ValueSummary*) {
    take(entry);
    return true;
  };
  while (inquiry.tracker.advance()) {
    inquiry.replay_epoch(take_watched, [&](const UnwatchedSpan& span) { end.gaps.add(span); });
    inquiry.visit_state_changes(take);
  }
  if (previous_epoch) {
    end.gaps.add_stops(timeline.recording(), *previous_epoch + 1, timeline.last_epoch());
  } else {
    evaluate(anchor, subject.path);  // For its error.
  }
  return end;
}

FirstHolding first_holding(const State& anchor, const Comparison& comparison) {
  FirstHolding found;
  found.entry = first_entry_that_holds(anchor, comparison, [&](const UnwatchedSpan& span) { found.gaps.add(span); });
  const Timeline& timeline = *anchor.timeline();
  found.gaps.add_stops(timeline.recording(), timeline.first_epoch() + 1,
                       found.entry ? found.entry->epoch : timeline.last_epoch());
  if (found.entry) found.advice.add(found.entry->rerun);
  return found;
}

}  // namespace heapreel::analysis
