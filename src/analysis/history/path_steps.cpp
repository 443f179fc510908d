#include "analysis/history/path_steps.h"

#include <algorithm>

#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

// Whoever first links an object in did not store what it holds, unless that is the putting of an object in a container.
bool is_only_a_start(const HistoryEntry& entry, const Path& path) {
  return entry.source == HistoryEntry::Source::kLinkStore && !(path.steps.back().field.empty() && entry.value.address);
}

HistoryEntry as_start(HistoryEntry entry) {
  Attribution& found = entry.attribution;
  found = {.lead = found.lead ? found.lead : found.writer, .reason = "it was so when the path first led to it"};
  return entry;
}

bool is_watched_in(const State& state, const std::string& path) {
  return std::ranges::count(watched_paths(state.timeline()->recording()), path) != 0;
}

}  // namespace

PathSteps::PathSteps(const State& anchor, const protocol::WatchPath& subject, uint64_t first_epoch)
    : subject_(subject),
      tracker_(anchor, subject, first_epoch),
      replay_(anchor.timeline()->recording(), subject, tracker_),
      traced_(anchor.timeline(), tracker_),
      advice_(subject, tracker_) {}

bool PathSteps::advance() {
  if (!tracker_.advance()) return false;
  replay_.start();
  traced_.start();
  has_heads_ = false;
  return true;
}

const HistoryEntry* PathSteps::next_watched() {
  const HistoryEntry* entry = replay_.next();
  if (entry == nullptr || entry->cause() != HistoryEntry::Cause::kUnknown) return entry;
  amended_ = *entry;
  advise(amended_, [] { return std::string(); });
  return &amended_;
}

// A watch sees every store that a probe does, and more.
const TracedPath::Item* PathSteps::next_traced() {
  const TracedPath::Item* item = traced_.next();
  while (item != nullptr && !replay_.watch_of(item->key).empty()) item = traced_.next();
  if (item != nullptr && item->entry->cause() == HistoryEntry::Cause::kUnknown)
    item->entry->rerun = choose_rerun(*tracker_.now.state, advice_.path_for(item->key), Obstacle::kUnprobed);
  return item;
}

const HistoryEntry* PathSteps::next_logged() {
  if (!has_heads_ || !last_was_traced_) watched_head_ = next_watched();
  if (!has_heads_ || last_was_traced_) traced_head_ = next_traced();
  has_heads_ = true;
  last_was_traced_ =
      traced_head_ != nullptr && (watched_head_ == nullptr || traced_head_->entry->time_ns < watched_head_->time_ns);
  return last_was_traced_ ? traced_head_->entry : watched_head_;
}

bool PathSteps::note_sight(const HistoryEntry& entry) {
  return entry.event == HistoryEntry::Event::kFirstSeen && seen_.insert(entry.field).second;
}

const HistoryEntry* PathSteps::next_store() {
  const HistoryEntry* entry = next_logged();
  if (entry == nullptr || !note_sight(*entry) || !is_only_a_start(*entry, subject_.path)) return entry;
  amended_ = as_start(*entry);
  return &amended_;
}

void PathSteps::visit_state_changes(EntryVisitor visit) {
  const auto take = [&](const HistoryEntry& entry) {
    note_sight(entry);
    visit(entry);
  };
  compare_states(take);
  if (tracker_.has_changed_in_place()) take(in_place_entry());
  if (tracker_.before.slots.are_fields() && !tracker_.now.slots.are_fields()) return;
  for (const uint64_t key : traced_.keys_left_behind()) {
    if (!replay_.watch_of(key).empty()) continue;
    take(state_entry(tracker_.now.slots.value(key) ? HistoryEntry::Event::kChanged : HistoryEntry::Event::kGone, key));
  }
}

HistoryEntry PathSteps::state_entry(HistoryEntry::Event event, uint64_t key) {
  HistoryEntry entry = tracker_.slot_entry(event, key);
  Attribution& found = entry.attribution;
  entry.watch = replay_.watch_of(key);
  if (replay_.speaks_for(key) && event != HistoryEntry::Event::kGone) {
    found = found.doubted(replay_.excuse());
  } else if (event == HistoryEntry::Event::kChanged && traced_.covers(key) && traced_.has_one_owner() &&
             !traced_.has_entries_for(key)) {
    found = found.doubted(reason_for_change_with_no_store(*tracker_.now.state, tracker_.now.slots.owner()->address));
  }
  if (entry.value.is_mutable && event == HistoryEntry::Event::kFirstSeen) {
    // A watch on the slot would miss what changes in place.
    const std::string path = path_to_contents();
    if (!path.empty() && !is_watched_in(*tracker_.now.state, path)) advise(entry, [&] { return std::string(path); });
    return entry;
  }
  advise(
      entry, [&] { return advice_.path_for(key); }, key);
  return entry;
}

HistoryEntry PathSteps::whole_entry(HistoryEntry::Event event) {
  HistoryEntry entry = tracker_.value_entry(event);
  advise(entry, [] { return std::string(); });
  return entry;
}

// For a watch on the field of the atomic that the path leads to. Empty if it leads to something else.
std::string PathSteps::path_to_contents() {
  const hotspot::ObjectReader& reader = tracker_.now.state->objects();
  const auto object = reader.object_at(tracker_.now.destination->value.address());
  const auto held = object && !tracker_.now.slots.are_fields() ? unwrap(reader, *object) : std::nullopt;
  const std::string path = held && held->slot ? advice_.path_for(0) : "";
  return path.empty() ? "" : path + ".value";
}

HistoryEntry PathSteps::in_place_entry() {
  HistoryEntry entry = tracker_.in_place_entry();
  const std::string path = path_to_contents();
  if (path.empty()) return entry;
  const State& state = *tracker_.now.state;
  if (is_watched_in(state, path)) {
    entry.attribution = {.reason = "its stores are in the history of " + path};
  } else if (!entry.attribution.writer) {
    entry.rerun = choose_rerun(state, path, entry.after_gap ? Obstacle::kStopped : Obstacle::kNotLogged);
  }
  return entry;
}

void PathSteps::compare_states(EntryVisitor visit) {
  const TrackedSlots& before = tracker_.before.slots;
  const TrackedSlots& now = tracker_.now.slots;
  if (before.are_fields() && now.are_fields()) return visit_changed_fields(visit);
  if (before.are_fields()) return visit(tracker_.slot_entry(HistoryEntry::Event::kGone, 0));
  if (now.are_fields()) return visit(tracker_.value_entry(HistoryEntry::Event::kFirstSeen));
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
  for (const uint64_t beyond : replay_.keys_from(key)) visit_change(beyond, visit);
}

void PathSteps::advise(HistoryEntry& entry, FunctionRef<std::string()> find_path, std::optional<uint64_t> key) const {
  const bool is_change = entry.cause() == HistoryEntry::Cause::kUnknown;
  if (entry.attribution.writer || (!is_change && !entry.watch.empty())) return;
  const std::vector<UnwatchedSpan>& spans = replay_.spans();
  const bool had_gap =
      !spans.empty() && (entry.source == HistoryEntry::Source::kState || spans.front().begin_ns < entry.time_ns);
  const bool is_traced = key && traced_.covers(*key);
  const Obstacle unwatched = is_traced ? Obstacle::kUnprobed : Obstacle::kNotLogged;
  const Obstacle obstacle = !is_change            ? Obstacle::kNoChange
                            : entry.after_gap     ? Obstacle::kStopped
                            : entry.watch.empty() ? unwatched
                            : had_gap             ? Obstacle::kWatchGap
                                                  : Obstacle::kCollector;
  if (is_traced && !is_change) return;
  // A watch is still the answer where the path went to another object.
  const auto slot = key && entry.watch.empty() && (!is_change || traced_.has_one_owner())
                        ? tracker_.now.slots.slot(*key)
                        : std::nullopt;
  entry.rerun = choose_rerun(*tracker_.now.state, entry.watch.empty() ? find_path() : entry.watch, obstacle,
                             slot ? slot->field : nullptr);
}

// An element's key is `first_key`, and `key_step` more for each one before it.
void PathSteps::visit_changed_elements(const ElementRun& run, uint64_t first_key, uint64_t key_step,
                                       EntryVisitor visit) {
  // What a watch saw last can differ from the state, though the two states are the same.
  const std::vector<uint64_t> watched = replay_.keys_from(first_key);
  auto next = watched.begin();
  const auto visit_watched_below = [&](uint64_t end) {
    for (; next != watched.end() && *next < end; ++next) visit_change(*next, visit);
  };
  changed_elements_.for_each(*tracker_.before.state, *tracker_.now.state, run, [&](uint32_t index) {
    const uint64_t key = first_key + index * key_step;
    visit_watched_below(key);
    if (next != watched.end() && *next == key) ++next;
    visit_change(key, visit);
  });
  visit_watched_below(first_key + run.count * key_step);
}

void PathSteps::visit_changed_fields(EntryVisitor visit) {
  const hotspot::ObjectReader& reader = tracker_.now.state->objects();
  const auto& object = tracker_.now.slots.owner();
  if (!object) return;
  const bool is_class = reader.mirrored_class(*object) != nullptr;
  const Address old_address = tracker_.before.destination->value.address();
  if (const hotspot::ClassInfo& type = *object->type; type.is_array()) {
    const ElementRun run{old_address + type.base_size, object->address + type.base_size, object->length,
                         type.element_type};
    return visit_changed_elements(run, type.base_size, reader.size_of(type.element_type), visit);
  }
  if (old_address == object->address && replay_.keys_from(0).empty() &&
      is_untouched(*tracker_.now.state, object->range()))
    return;
  reader.for_each_slot(*object, [&](const hotspot::Slot& slot) {
    if (slot.field != nullptr && (slot.field->injected || slot.field->is_static() != is_class)) return;
    const uint64_t key = slot.address - object->address;
    const auto earlier = tracker_.before.state->objects().read({old_address + key, slot.type});
    const auto later = reader.read(slot);
    if (earlier && later) visit_change(key, earlier, later, visit);
  });
}

void PathSteps::visit_change(uint64_t key, EntryVisitor visit) {
  visit_change(key, tracker_.before.slots.value(key), tracker_.now.slots.value(key), visit);
}

void PathSteps::visit_change(uint64_t key, std::optional<hotspot::Value> earlier, std::optional<hotspot::Value> later,
                             EntryVisitor visit) {
  if (replay_.speaks_for(key)) {
    if (const auto event = replay_.unrecorded_change(key)) visit(state_entry(*event, key));
  } else if (traced_.has_entries_for(key) && replay_.watch_of(key).empty()) {
    return;
  } else if (!earlier || !later) {
    if (earlier || later) visit(state_entry(later ? HistoryEntry::Event::kFirstSeen : HistoryEntry::Event::kGone, key));
  } else if (const auto evidence = tracker_.change_between(*earlier, *later)) {
    HistoryEntry entry = state_entry(HistoryEntry::Event::kChanged, key);
    entry.evidence = std::max(entry.evidence, *evidence);
    visit(entry);
  }
}

}  // namespace heapreel::analysis
