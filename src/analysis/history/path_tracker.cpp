#include "analysis/history/path_tracker.h"

#include <fmt/format.h>

#include "analysis/history/state_entries.h"
#include "analysis/objects/names.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

std::unique_ptr<State> state_at(const State& anchor, uint64_t epoch) {
  return std::make_unique<State>(anchor.timeline(), epoch);
}

}  // namespace

PathTracker::PathTracker(const State& anchor, const protocol::WatchPath& subject, uint64_t first_epoch)
    : anchor_(anchor), path_(subject.path), elements_(subject.elements) {
  if (!anchor.timeline()) throw Error("a core file has no history: give a recording");
  next_epoch_ = std::max(first_epoch, anchor.timeline()->first_epoch());
  if (path_.address) trace_back(require_object(anchor, {.text = path_.before(0), .address = path_.address}).address);
}

bool PathTracker::advance() {
  Timeline& timeline = *anchor_.timeline();
  if (next_epoch_ > timeline.last_epoch() || (path_.address && now.state && !now.start.address)) return false;
  if (anchor_.progress()) anchor_.progress()("reading epochs", next_epoch_, timeline.last_epoch() + 1);
  identity_.reset();
  attributor_.reset();
  before = std::exchange(now, {state_at(anchor_, next_epoch_++)});
  if (before.state) identity_.emplace(*before.state, *now.state);
  look();
  return true;
}

void PathTracker::trace_back(Address address) {
  starts_.push_back({address});
  auto later = state_at(anchor_, anchor_.epoch());
  while (later->epoch() > next_epoch_) {
    if (anchor_.progress()) anchor_.progress()("following back", anchor_.epoch() - later->epoch(), anchor_.epoch());
    auto earlier = state_at(anchor_, later->epoch() - 1);
    const Counterpart found = Identity(*earlier, *later).backward(starts_.back().address);
    if (!found.address) break;
    starts_.push_back({found.address, std::max(found.evidence, starts_.back().evidence)});
    later = std::move(earlier);
  }
  next_epoch_ = later->epoch();
}

void PathTracker::look() {
  if (!starts_.empty()) {
    now.start = starts_.back();
    starts_.pop_back();
  } else if (path_.address) {
    const Counterpart found = identity().forward(before.start.address);
    now.start = {found.address, std::max(found.evidence, before.start.evidence)};
    if (!found.address) {
      now.dead_end = found.evidence == Evidence::kExact ? "the object was collected"
                                                        : "nothing matches the object after a collection";
      return;
    }
  }
  if (path_.address) path_.address = now.start.address;
  try {
    now.destination = std::make_unique<Destination>(evaluate(*now.state, path_, Hints::kNone));
    now.slots = TrackedSlots(*now.state, *now.destination, elements_);
  } catch (const DeadEnd& dead_end) {
    now.dead_end = dead_end.what();
  }
}

std::optional<Evidence> PathTracker::change_between(hotspot::Value earlier, hotspot::Value later) const {
  return analysis::change_between(*before.state, *now.state, identity(), earlier, later);
}

bool PathTracker::has_changed_in_place() const {
  if (!before.destination || !now.destination || !has_one_value()) return false;
  const hotspot::Value earlier = before.destination->value;
  const hotspot::Value later = now.destination->value;
  if (!later.is_reference() || !can_change_in_place(now.state->objects(), later.address())) return false;
  if (change_between(earlier, later)) return false;
  const ValueView one = view_of(*before.state, earlier, {.depth = 0});
  const ValueView other = view_of(*now.state, later, {.depth = 0});
  if (one.children.empty() || other.children.empty()) return one.text != other.text || one.primitive != other.primitive;
  return change_between(hotspot::Value::of(one.children.front().address),
                        hotspot::Value::of(other.children.front().address))
      .has_value();
}

HistoryEntry PathTracker::in_place_entry() {
  const hotspot::ObjectReader& reader = now.state->objects();
  HistoryEntry result = entry(HistoryEntry::Event::kChanged);
  result.value = view_of(*now.state, now.destination->value, {.depth = 0});
  result.owner = result.value.address;
  const auto object = reader.object_at(result.owner);
  const auto held = object ? unwrap(reader, *object) : std::nullopt;
  if (object && held && held->slot) {
    result.attribution = who_wrote(*object, *held->slot);
  } else {
    result.attribution.reason = "it changed in place, and only its fields have writers";
  }
  return result;
}

HistoryEntry PathTracker::entry(HistoryEntry::Event event) const {
  return entry_at(*now.state, event, now.start.evidence);
}

HistoryEntry PathTracker::entry(HistoryEntry::Event event, const hotspot::Object& owner, const hotspot::Slot& slot,
                                hotspot::Value value) {
  HistoryEntry result = entry(event);
  result.value = has_one_value() ? view_of(*now.state, value, {.depth = 0}, &slot) : slot_view(*now.state, value, slot);
  result.owner = owner.address;
  result.attribution = who_wrote(owner, slot);
  return result;
}

HistoryEntry PathTracker::value_entry(HistoryEntry::Event event) {
  const Link* holder = now.destination->holder();
  HistoryEntry result = holder != nullptr ? entry(event, holder->owner, holder->slot, holder->value) : entry(event);
  if (holder == nullptr) {
    result.value = view_of(*now.state, now.destination->value, {});
    result.owner = result.value.address;
    if (!now.destination->can_be_watched)
      result.attribution.reason = "it is worked out from the container, and has no slot";
  }
  if (!result.attribution.writer) blame_the_way(result.attribution);
  return result;
}

HistoryEntry PathTracker::slot_entry(HistoryEntry::Event event, uint64_t key) {
  const auto& owner = now.slots.owner();
  const auto slot = now.slots.slot(key);
  const auto value = now.slots.value(key);
  HistoryEntry result = !value                        ? entry(event)
                        : key == 0 || !owner || !slot ? value_entry(event)
                                                      : entry(event, *owner, *slot, *value);
  if (!value) result.attribution.reason = now.destination ? "there is no such element" : now.dead_end;
  result.field = slot_label(key);
  return result;
}

std::string PathTracker::slot_label(uint64_t key) const {
  if (elements_ > 1) return fmt::format("[{}]", static_cast<uint64_t>(path_.steps.back().index.number) + key);
  const auto& owner = now.slots.owner();
  const auto slot = now.slots.are_fields() ? now.slots.slot(key) : std::nullopt;
  return owner && slot ? slot_name(*owner, *slot) : "";
}

Attribution PathTracker::who_wrote(const hotspot::Object& owner, const hotspot::Slot& slot) {
  if (now.state->epoch() == anchor_.timeline()->first_epoch()) return {.reason = "it was so when the recording began"};
  if (!fleeting_) fleeting_.emplace(anchor_.timeline()->recording());
  if (!attributor_) attributor_.emplace(*now.state, *fleeting_);
  Attribution found = attributor_->who_wrote(owner, slot);
  if (!found.writer || now.start.evidence != Evidence::kShape) return found;
  return found.doubted("the object was matched across a collection, and may be a look-alike");
}

// The value may be new because the path now goes through another object.
void PathTracker::blame_the_way(Attribution& attribution) {
  if (!before.destination || anchor_.timeline()->relocations(now.state->epoch())->has_full_collection()) return;
  const auto& earlier = before.destination->links;
  const auto& later = now.destination->links;
  for (size_t index = 0; index < std::min(earlier.size(), later.size()); ++index) {
    const Link& link = later[index];
    if (&link == now.destination->holder()) {
      const bool is_elsewhere = !now.destination->can_be_watched &&
                                (earlier[index].slot.index != link.slot.index ||
                                 identity().forward(earlier[index].owner.address).address != link.owner.address);
      if (is_elsewhere) attribution.reason = "the path leads to another part of the container now";
      return;
    }
    if (identity().forward(earlier[index].value.address()).address == link.value.address()) continue;
    attribution = who_wrote(link.owner, link.slot).doubted(link.text + " is another object now");
    return;
  }
}

}  // namespace heapreel::analysis
