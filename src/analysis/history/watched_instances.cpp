#include "analysis/history/watched_instances.h"

#include <algorithm>

#include "analysis/history/state_entries.h"
#include "analysis/history/watch_attributor.h"

namespace heapreel::analysis {
namespace {

Address holder_in(const State& state, const WatchLog::Watch& watch, size_t stint) {
  const auto end = follow_watch(state, watch, watch.stints[stint]);
  return end && end->holder() != nullptr ? end->holder()->owner.address : Address();
}

std::optional<ValueSummary> summary_of_slot(const State& state, Address owner, const hotspot::Slot& like) {
  const auto value = state.objects().read(hotspot::ObjectReader::slot_of(owner, *like.field));
  return value ? std::optional(ValueSummary::of(state, *value)) : std::nullopt;
}

}  // namespace

WatchedInstances::WatchedInstances(const format::Recording& recording, const InstanceTracker& tracker)
    : tracker_(tracker), log_(recording) {
  for (const WatchLog::Watch& watch : log_.watches()) {
    is_on_field_.push_back(watch.target.path.steps.back().field == tracker.field().name);
  }
}

void WatchedInstances::start() {
  if (std::ranges::count(is_on_field_, true) == 0) return;
  log_.load(tracker_.now().epoch());
  cursor_.emplace(log_);
  waiting_ = nullptr;
  owners_.clear();
  unchecked_.reset();
  stints_.clear();
  sites_.clear();
}

const InstanceStore* WatchedInstances::next() {
  if (!cursor_) return nullptr;
  if (const auto* change = std::exchange(waiting_, nullptr))
    return store(*change, *owner_of(*change, cursor_->stint()));
  while (const format::WatchedChange* change = cursor_->next()) {
    if (change->kind != format::ChangeKind::kStore || !is_on_field_[change->watch]) continue;
    Owner* owner = owner_of(*change, cursor_->stint());
    if (owner == nullptr) continue;
    auto found = ValueSummary::decode(change->before, change->collections);
    if (!found || !is_news(*owner, *found)) return store(*change, *owner);
    waiting_ = change;
    return unlogged(*owner, std::move(*found), change);
  }

  if (!unchecked_) unchecked_ = owners_.begin();
  for (Owners::iterator& each = *unchecked_; each != owners_.end();) {
    Owner& owner = (each++)->second;
    auto found = owner.places.in_now ? summary_of_slot(tracker_.now(), owner.places.in_now, owner.slot) : std::nullopt;
    if (found && is_news(owner, *found)) return unlogged(owner, std::move(*found), nullptr);
  }
  return nullptr;
}

WatchedInstances::Owner* WatchedInstances::owner_of(const format::WatchedChange& change, size_t stint) {
  const auto [known, is_new] = stints_.try_emplace({change.watch, stint});
  if (is_new) known->second = find_owner(change, stint);
  return known->second;
}

WatchedInstances::Owner* WatchedInstances::find_owner(const format::WatchedChange& change, size_t stint) {
  const State& now = tracker_.now();
  const State* before = tracker_.before();
  const WatchLog::Watch& watch = log_.watches()[change.watch];
  const auto moves = now.timeline()->relocations(now.epoch());

  // A watch stays on one object for a stint, so its path tells where a full collection hides that.
  Owner owner{.watch = change.watch};
  auto& [in_before, in_now, serial] = owner.places;
  const Whereabouts later = moves->forward(change.owner, change.collections);
  if (later.known()) in_now = later.address;
  if (later.kind == Whereabouts::Kind::kUnknown && stint + 1 == watch.stints.size())
    in_now = holder_in(now, watch, stint);
  if (before != nullptr) {
    const Whereabouts earlier = moves->backward(change.owner, change.collections);
    if (earlier.known() && before->objects().is_used(earlier.address)) in_before = earlier.address;
    if (earlier.kind == Whereabouts::Kind::kUnknown && stint == 0) in_before = holder_in(*before, watch, stint);
    if (!in_before && earlier.kind == Whereabouts::Kind::kUnknown) {
      const Counterpart found = tracker_.identity()->backward(in_now);
      in_before = found.address;
      owner.evidence = found.evidence;
    } else if (!in_now && later.kind == Whereabouts::Kind::kUnknown) {
      const Counterpart found = tracker_.identity()->forward(in_before);
      in_now = found.address;
      owner.evidence = found.evidence;
    }
  }

  if (!tracker_.slot_in(now, in_now)) in_now = {};
  if (before == nullptr || !tracker_.slot_in(*before, in_before)) in_before = {};
  const auto slot = in_now      ? tracker_.slot_in(now, in_now)
                    : in_before ? tracker_.slot_in(*before, in_before)
                                : std::nullopt;
  if (!slot || slot->field->offset != change.slot - change.owner) return nullptr;
  owner.slot = *slot;
  owner.instance = tracker_.instance_at(in_before, in_now);
  if (in_before) owner.last = summary_of_slot(*before, in_before, *slot);
  Owner& kept = owners_.try_emplace({in_now ? Address() : in_before, in_now}, owner).first->second;
  return kept.watch == change.watch ? &kept : nullptr;
}

// Whether the slot holds something else than it was last known to.
bool WatchedInstances::is_news(const Owner& owner, const ValueSummary& found) const {
  if (!owner.last || !owner.last->resembles(found)) return true;
  if (!found.has_identity()) return false;
  const State& now = tracker_.now();
  const Whereabouts place = now.timeline()
                                ->relocations(now.epoch())
                                ->forward(owner.last->value.address(), owner.last->collections, found.collections);
  return place.known() ? place.address != found.value.address() : place.kind == Whereabouts::Kind::kAbsent;
}

const InstanceStore* WatchedInstances::give(HistoryEntry& entry, Owner& owner, ValueSummary value) {
  value.find_contents(tracker_.before(), tracker_.now());
  // A null takes its type from its field.
  entry.value =
      value.value == hotspot::Value::of({}) ? view_of(tracker_.now(), value.value, {}, &owner.slot) : value.view();
  entry.field = tracker_.field().name;
  entry.watch = log_.watches()[owner.watch].text;
  entry.evidence = owner.evidence;
  entry.instance = owner.instance;
  given_ = {&entry, &owner.last.emplace(std::move(value)), owner.places};
  return &given_;
}

// For a value that a store found in the slot, or else that the epoch ends with.
const InstanceStore* WatchedInstances::unlogged(Owner& owner, ValueSummary value, const format::WatchedChange* change) {
  const auto event = owner.last ? HistoryEntry::Event::kChanged : HistoryEntry::Event::kFirstSeen;
  unlogged_ = entry_at(tracker_.now(), event, owner.evidence);
  unlogged_.owner = change != nullptr ? change->owner : owner.places.in_now;
  if (change != nullptr) {
    unlogged_.source = HistoryEntry::Source::kSighting;
    unlogged_.time_ns = change->time_ns;
    unlogged_.at_safepoint = true;
    unlogged_.logged = {cursor_->instant().in_phase(Instant::Phase::kFound)};
  }
  unlogged_.attribution.reason = owner.last ? "no watch saw such a store" : "it was so when the watch first saw it";
  if (owner.last) {
    unlogged_.old_value = owner.last->view();
    unlogged_.rerun = tracker_.rerun_for(unlogged_);
  }
  return give(unlogged_, owner, std::move(value));
}

const InstanceStore* WatchedInstances::store(const format::WatchedChange& change, Owner& owner) {
  constexpr size_t kMaxSites = 4096;
  if (sites_.size() == kMaxSites) sites_.clear();
  const auto [site, is_new] = sites_.try_emplace({change.site, change.watch});
  auto& [entry, needs_proof] = site->second;
  if (is_new) {
    entry = entry_at(tracker_.now(), HistoryEntry::Event::kChanged, owner.evidence);
    entry.source = HistoryEntry::Source::kStore;
    entry.at_safepoint = true;
    entry.attribution = {Certainty::kExact, log_.site_of(change)};
  }
  if (auto& writer = entry.attribution.writer) {
    writer->time_ns = change.time_ns;
    needs_proof = needs_proof && prove_line(*writer, log_, change, tracker_.now());
  }
  entry.time_ns = change.time_ns;
  entry.owner = change.owner;
  // The log has checked that a store has both values.
  const auto decode = [&](format::Bytes record) {
    return ValueSummary::decode(record, change.collections).value_or(ValueSummary());
  };
  const ValueSummary before = decode(change.before);
  ValueSummary after = decode(change.after);
  entry.old_value = before.view();
  entry.logged = logged_change(*cursor_, change, before, after);
  return give(entry, owner, std::move(after));
}

}  // namespace heapreel::analysis
