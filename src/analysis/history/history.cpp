#include "analysis/history/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/history/watch_advice.h"
#include "analysis/history/watch_replay.h"

namespace heapreel::analysis {
namespace {

using EntryVisitor = FunctionRef<void(const HistoryEntry&)>;

// What would make writers known, short of what the recording already did.
std::string_view first_touch_advice(const format::Recording& recording) {
  static const auto words = [](const char* more) {
    return fmt::format(
        "Only the first store to a page in an epoch is logged. To catch more, record with --watch, with {}a shorter "
        "--interval, or call Reel.mark() just before the suspect code.",
        more);
  };
  static const std::string if_exact = words("");
  static const std::string otherwise = words("--exact and ");
  return recording.run().exact ? if_exact : otherwise;
}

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
    if (entry.watch.empty() && !found.writer) entry.path_to_watch = advice_.path_for(key);
    return with_advice(std::move(entry));
  }

  HistoryEntry with_advice(HistoryEntry entry) const {
    if (entry.cause() == HistoryEntry::Cause::kUnknown && !entry.after_gap && entry.watch.empty()) {
      entry.advice = first_touch_advice(tracker.now.state->timeline()->recording());
    }
    return entry;
  }

  // The changes between the two states that no watch has accounted for.
  void visit_state_changes(EntryVisitor visit) {
    const TrackedSlots& before = tracker.before.slots;
    const TrackedSlots& now = tracker.now.slots;
    if (before.are_fields() && now.are_fields()) return visit_changed_fields(visit);
    if (before.are_fields()) return visit(tracker.slot_entry(HistoryEntry::Event::kGone, 0));
    if (now.are_fields()) return visit(tracker.value_entry(HistoryEntry::Event::kFirstSeen));
    for (uint64_t key = 0; key < std::max(before.count(), now.count()); ++key) visit_change(key, visit);
    // A watch may have seen slots that neither state has.
    for (const uint64_t key : replay.keys_from(std::max(before.count(), now.count()))) visit_change(key, visit);
  }

  PathTracker tracker;
  WatchReplay replay;

 private:
  void visit_changed_fields(EntryVisitor visit) {
    const hotspot::ObjectReader& reader = tracker.now.state->objects();
    const auto& object = tracker.now.slots.owner();
    if (!object) return;
    const bool is_class = reader.mirrored_class(*object) != nullptr;
    const Address old_address = tracker.before.destination->value.address();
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
    if (!inquiry.replay.run(try_watched, unwatched)) return answer;
    if (!tracker.now.destination) continue;
    const hotspot::Value value = tracker.now.destination->value;
    const auto order = compare(tracker.now.state->objects(), value, comparison.literal);
    if (!order) incomparable_type = brief_view(*tracker.now.state, value).type;
    if (!holds(value, order)) continue;
    const HistoryEntry::Event event =
        tracker.before.destination ? HistoryEntry::Event::kChanged : HistoryEntry::Event::kFirstSeen;
    if (tracker.now.slots.are_fields()) return inquiry.with_advice(tracker.value_entry(event));
    answer = inquiry.state_entry(event, 0);
    if (inquiry.replay.speaks_for(0) && !inquiry.replay.unrecorded_change(0)) {
      answer->attribution = {.reason = "what the watch logged of the value is not enough for this comparison"};
    }
    return answer;
  }
  if (!ever_found) evaluate(anchor, comparison.path);
  if (ever_compared || incomparable_type.empty()) return std::nullopt;
  throw Error(fmt::format("{} is of type {}, which cannot be compared with that value", comparison.path.text,
                          incomparable_type));
}

}  // namespace

void RerunAdvice::add(const HistoryEntry& entry) {
  constexpr size_t kMaxPaths = 8;
  if (!entry.advice.empty()) general = entry.advice;
  const std::string& path = entry.path_to_watch;
  if (path.empty() || paths_to_watch.size() == kMaxPaths) return;
  if (std::find(paths_to_watch.begin(), paths_to_watch.end(), path) == paths_to_watch.end())
    paths_to_watch.push_back(path);
}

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
    end.advice.add(entry);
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
    inquiry.replay.run(take_watched, [&](const UnwatchedSpan& span) { end.gaps.add(span); });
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
  if (found.entry) found.advice.add(*found.entry);
  return found;
}

}  // namespace heapreel::analysis
