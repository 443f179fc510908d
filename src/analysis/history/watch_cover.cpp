#include "analysis/history/watch_cover.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

using format::Arming;
using Stint = WatchLog::Stint;
using Watch = WatchLog::Watch;

bool is_position(const protocol::PathStep& step) {
  return step.field.empty() && step.index.kind == Literal::Kind::kInteger && step.index.number >= 0 &&
         step.index.number <= UINT32_MAX;
}

// Whether the last `count` steps are the same, except that they may end at different positions.
bool end_alike(const Path& one, const Path& other, size_t count) {
  if (count == 0 || count > one.steps.size() || count > other.steps.size()) return false;
  const ptrdiff_t skipped = is_position(one.steps.back()) && is_position(other.steps.back()) ? 1 : 0;
  return std::equal(one.steps.rbegin() + skipped, one.steps.rbegin() + static_cast<ptrdiff_t>(count),
                    other.steps.rbegin() + skipped, [](const protocol::PathStep& a, const protocol::PathStep& b) {
                      return a.field == b.field && a.index.kind == b.index.kind && a.index.number == b.index.number &&
                             a.index.units == b.index.units;
                    });
}

}  // namespace

WatchCover::WatchCover(const protocol::WatchPath& subject, const PathTracker& tracker, const WatchLog& log)
    : subject_(subject), tracker_(tracker), log_(log), relations_(log.watches().size()) {}

void WatchCover::update() {
  bool changed = false;
  for (size_t index = 0; index < relations_.size(); ++index) {
    Relation& relation = relations_[index];
    const Watch& watch = log_.watches()[index];
    const bool same_path = !watch.is_yet_to_come && has_same_path(watch, relation.same_path);
    changed |= same_path != std::exchange(relation.same_path, same_path);
    relation.proven.assign(watch.stints.size(), false);
  }
  if (changed) assign_slots();
  on_slot_.clear();
  // A look-alike would lead to another object's stores.
  if (on_path_.size() < subject_.elements && tracker_.now.start.evidence != Evidence::kShape) prove_other_paths();
}

// From an element of a watch on the same path to its slot.
int64_t WatchCover::shift_of(const Watch& watch) const {
  const protocol::PathStep& last = watch.target.path.steps.back();
  return is_position(last) ? static_cast<int64_t>(last.index.number - subject_.path.steps.back().index.number) : 0;
}

// Where the state cannot tell, as once the class is unloaded, the answer `so_far` stands.
bool WatchCover::has_same_path(const Watch& watch, bool so_far) const {
  const Path& asked = subject_.path;
  const Path& watched = watch.target.path;
  if (asked.address) return false;
  if (asked.steps.size() == watched.steps.size() && end_alike(asked, watched, asked.steps.size())) return true;

  const Stint& stint = watch.stints.back();
  if (!stint.status.klass) return so_far;
  const size_t after_class = watched.steps.size() - stint.status.class_steps;
  if (after_class >= asked.steps.size() || !end_alike(asked, watched, after_class)) return false;
  Path start = asked;
  start.steps.resize(asked.steps.size() - after_class + 1);
  const auto ours = try_evaluate(*tracker_.now.state, start);
  const auto theirs = follow_watch(*tracker_.now.state, watch, stint, stint.status.class_steps + 1);
  if (!ours || !theirs) return so_far;
  return ours->links.size() == 1 && theirs->links.size() == 1 &&
         ours->links[0].slot.address == theirs->links[0].slot.address;
}

void WatchCover::assign_slots() {
  on_path_.clear();
  for (uint32_t index = 0; index < relations_.size(); ++index) {
    Relation& relation = relations_[index];
    relation.leads = false;
    if (!relation.same_path) continue;
    const Watch& watch = log_.watches()[index];
    const int64_t end = std::min<int64_t>(shift_of(watch) + watch.target.elements, subject_.elements);
    for (int64_t key = std::max<int64_t>(shift_of(watch), 0); key < end; ++key) {
      relation.leads |= on_path_.emplace(key, index).second;
    }
  }
}

bool WatchCover::is_on_slots(const Sighting& sighting, const Watch& watch, const Stint& stint) const {
  const auto end = sighting.slots.owner() ? follow_watch(*sighting.state, watch, stint) : std::nullopt;
  return end && sighting.slots.overlap(TrackedSlots(*sighting.state, *end, watch.target.elements).extent());
}

// Whether the slots are in the same object as in the state before, if they were anywhere then.
bool WatchCover::kept_owner() const {
  const auto& earlier = tracker_.before.slots.owner();
  const auto& later = tracker_.now.slots.owner();
  if (!earlier || !later) return true;
  for (size_t index = 0; index < relations_.size(); ++index) {
    const Watch& watch = log_.watches()[index];
    const bool stayed = watch.stints.size() == 1 && relations_[index].proven[0];
    if (stayed && is_on_slots(tracker_.before, watch, watch.stints[0])) return true;
  }
  const Counterpart found = tracker_.identity().forward(earlier->address);
  return found.address == later->address && found.evidence != Evidence::kShape;
}

void WatchCover::prove_by_states(const Watch& watch, Relation& relation) const {
  for (size_t index = 0; index < watch.stints.size(); ++index) {
    const Stint& stint = watch.stints[index];
    if (!stint.is(Arming::kArmed)) continue;
    // A static field has one owner for good.
    const bool is_static = stint.status.class_steps + 1 == watch.target.path.steps.size();
    const bool is_last = index + 1 == watch.stints.size();
    relation.proven[index] = ((is_last || is_static) && is_on_slots(tracker_.now, watch, stint)) ||
                             (index == 0 && !is_last && is_on_slots(tracker_.before, watch, stint));
  }
}

void WatchCover::prove_by_moves() {
  const TrackedSlots& slots = tracker_.now.slots;
  const Address owner = slots.owner().value_or(hotspot::Object{}).address;
  std::shared_ptr<const Relocations> relocations;
  log_.for_each_change([&](const format::WatchedChange& change, size_t stint) {
    Relation& relation = relations_[change.watch];
    if (relation.same_path || relation.proven[stint] || !slots.key_at(change.slot - change.owner)) return true;
    if (!relocations) relocations = tracker_.now.state->timeline()->relocations(tracker_.now.state->epoch());
    const Whereabouts place = relocations->forward(change.owner, change.collections);
    relation.proven[stint] = place.known() && place.address == owner;
    return true;
  });
}

void WatchCover::prove_other_paths() {
  if (!tracker_.now.slots.owner()) return;
  for (size_t index = 0; index < relations_.size(); ++index) {
    if (!relations_[index].same_path) prove_by_states(log_.watches()[index], relations_[index]);
  }
  prove_by_moves();
  bool any = false;
  for (Relation& relation : relations_) {
    const bool proven = std::find(relation.proven.begin(), relation.proven.end(), true) != relation.proven.end();
    relation.met |= proven;
    any |= proven;
  }
  if (!any || kept_owner()) return;
  // The path came to this object at an unknown time, so a store to the object need not have been one to the path.
  for (Relation& relation : relations_) relation.proven.assign(relation.proven.size(), false);
}

std::optional<uint64_t> WatchCover::key_of(const format::WatchedChange& change, size_t stint) {
  const Relation& relation = relations_[change.watch];
  if (relation.same_path) {
    const auto watched = on_path_.find(shift_of(log_.watches()[change.watch]) + change.element);
    return watched != on_path_.end() && watched->second == change.watch ? std::optional(watched->first) : std::nullopt;
  }
  if (!relation.proven[stint] || change.kind != format::ChangeKind::kStore) return std::nullopt;
  const auto key = tracker_.now.slots.key_at(change.slot - change.owner);
  if (!key || on_path_.contains(*key)) return std::nullopt;
  return on_slot_.emplace(*key, change.watch).first->second == change.watch ? key : std::nullopt;
}

const Watch* WatchCover::watch_of(uint64_t key) const {
  for (const auto* slots : {&on_path_, &on_slot_}) {
    if (const auto watched = slots->find(key); watched != slots->end()) return &log_.watches()[watched->second];
  }
  return nullptr;
}

std::vector<UnwatchedSpan> WatchCover::spans() const {
  const State& state = *tracker_.now.state;

  std::vector<UnwatchedSpan> found;
  for (size_t index = 0; index < relations_.size(); ++index) {
    const Relation& relation = relations_[index];
    const Watch& watch = log_.watches()[index];
    if (!relation.leads && (!relation.met || on_path_.size() == subject_.elements)) continue;
    for (size_t at = 0; at < watch.stints.size(); ++at) {
      const Stint& stint = watch.stints[at];
      const bool is_gap = stint.is(Arming::kGap);
      const bool is_unborn = stint.is(Arming::kWaiting) && !stint.status.klass && !tracker_.before.destination;
      if (!is_gap && (relation.leads || relation.proven[at] || is_unborn)) continue;
      found.push_back(
          {watch.text, state.epoch(), state.epoch(), stint.status.time_ns, stint.end_ns,
           std::string(is_gap ? stint.status.reason : "the watch is not known to have been on this object")});
    }
  }
  std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.begin_ns < b.begin_ns; });
  return found;
}

}  // namespace heapreel::analysis
