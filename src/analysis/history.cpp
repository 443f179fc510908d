#include "analysis/history.h"

#include <fmt/format.h>

#include "analysis/names.h"
#include "format/ending.h"

namespace heapreel::analysis {
namespace {

using hotspot::Object;
using hotspot::Slot;
using hotspot::Value;
using Event = HistoryEntry::Event;

std::unique_ptr<State> state_at(const State& anchor, uint64_t epoch) {
  return std::make_unique<State>(anchor.timeline(), epoch);
}

// What a path leads to in one state.
struct Sighting {
  std::unique_ptr<State> state;
  Counterpart start;  // For a path from an address. The evidence is the weakest since the anchor.
  std::optional<Destination> destination;
  std::string dead_end;
};

// Evaluates a path in one state after another, keeping the last two.
class Tracker {
 public:
  Tracker(const State& anchor, const Path& path) : anchor_(anchor), path_(path) {
    if (!anchor.timeline()) throw Error("a core file has no history: give a recording");
    next_epoch_ = anchor.timeline()->first_epoch();
    if (path.address) trace_back(require_object(anchor, {.text = path.before(0), .address = path.address}).address);
  }

  // False at the end, where it throws if the path never led anywhere.
  bool advance() {
    Timeline& timeline = *anchor_.timeline();
    if (next_epoch_ > timeline.last_epoch() || (path_.address && now.state && !now.start.address)) {
      if (!ever_found_) evaluate(anchor_, path_);
      return false;
    }
    if (anchor_.progress()) anchor_.progress()("reading epochs", next_epoch_, timeline.last_epoch() + 1);
    identity_.reset();
    writers_.reset();
    before = std::exchange(now, {state_at(anchor_, next_epoch_++)});
    if (before.state) identity_.emplace(*before.state, *now.state);
    look();
    return true;
  }

  // Only once there is a state before.
  const Identity& identity() const { return *identity_; }

  HistoryEntry entry(Event event) const {
    const uint64_t epoch = now.state->epoch();
    const format::IndexEntry& indexed = anchor_.timeline()->recording().entry(epoch);
    return {.event = event,
            .epoch = epoch,
            .time_ns = indexed.time_ns,
            .after_gap = indexed.has(format::kAfterGap),
            .at_safepoint = !indexed.has(format::kOutsideSafepoint),
            .evidence = now.start.evidence};
  }

  HistoryEntry entry(Event event, const Object& owner, const Slot& slot, Value value) {
    HistoryEntry result = entry(event);
    result.value = view_of(*now.state, value, {.depth = 0}, &slot);
    result.owner = owner.address;
    result.attribution = who_wrote(owner, slot);
    return result;
  }

  // For the path's own value.
  HistoryEntry value_entry(Event event) {
    const Link* holder = now.destination->holder();
    HistoryEntry result = holder != nullptr ? entry(event, holder->owner, holder->slot, holder->value) : entry(event);
    if (holder == nullptr) {
      result.value = view_of(*now.state, now.destination->value, {});
      result.owner = result.value.address;
    }
    if (!result.attribution.writer) blame_the_way(result.attribution);
    return result;
  }

  Sighting before;
  Sighting now;

 private:
  void trace_back(Address address) {
    starts_.push_back({address});
    auto later = state_at(anchor_, anchor_.epoch());
    while (later->epoch() > anchor_.timeline()->first_epoch()) {
      if (anchor_.progress()) anchor_.progress()("following back", anchor_.epoch() - later->epoch(), anchor_.epoch());
      auto earlier = state_at(anchor_, later->epoch() - 1);
      const Counterpart found = Identity(*earlier, *later).backward(starts_.back().address);
      if (!found.address) break;
      starts_.push_back({found.address, std::max(found.evidence, starts_.back().evidence)});
      later = std::move(earlier);
    }
    next_epoch_ = later->epoch();
  }

  void look() {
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
      now.destination = evaluate(*now.state, path_, Hints::kNone);
      ever_found_ = true;
    } catch (const DeadEnd& dead_end) {
      now.dead_end = dead_end.what();
    }
    if (path_.address) path_.address = anchor_address_;
  }

  Attribution who_wrote(const Object& owner, const Slot& slot) {
    if (now.state->epoch() == anchor_.timeline()->first_epoch())
      return {.reason = "it was so when the recording began"};
    if (!writers_) writers_.emplace(*now.state);
    Attribution found = writers_->who_wrote(owner, slot);
    if (!found.writer || now.start.evidence != Evidence::kShape) return found;
    return {.lead = std::move(found.writer),
            .reason = "the object was matched across a collection, and may be a look-alike"};
  }

  // The value may be new because the path now goes through another object.
  void blame_the_way(Attribution& attribution) {
    if (!before.destination || anchor_.timeline()->relocations(now.state->epoch())->has_full_collection()) return;
    const auto& earlier = before.destination->links;
    const auto& later = now.destination->links;
    for (size_t index = 0; index < std::min(earlier.size(), later.size()); ++index) {
      const Link& link = later[index];
      if (&link == now.destination->holder()) return;
      if (identity().forward(earlier[index].value.address()).address == link.value.address()) continue;
      Attribution found = who_wrote(link.owner, link.slot);
      attribution = {.lead = found.writer ? found.writer : found.lead, .reason = link.text + " is another object now"};
      return;
    }
  }

  const State& anchor_;
  Path path_;
  std::optional<Address> anchor_address_ = path_.address;
  uint64_t next_epoch_ = 0;
  std::vector<Counterpart> starts_;  // The object's addresses from the anchor back, still to be visited.
  std::optional<Identity> identity_;
  std::optional<EpochWriters> writers_;
  bool ever_found_ = false;
};

// The evidence that a slot's value changed, or nothing if it is the same or only moved.
std::optional<Evidence> change_between(const Tracker& tracker, Value earlier, Value later) {
  const State& before = *tracker.before.state;
  const State& now = *tracker.now.state;
  const auto changed_if = [](bool changed) { return changed ? std::optional(Evidence::kExact) : std::nullopt; };
  if (!earlier.is_reference() || !later.is_reference()) return changed_if(earlier != later);

  const ValueView one = view_of(before, earlier, {.depth = 0});
  const ValueView other = view_of(now, later, {.depth = 0});
  if (one.kind != other.kind || one.type != other.type) return Evidence::kExact;
  if (one.kind == ValueView::Kind::kBroken) return changed_if(earlier != later);
  if (one.kind != ValueView::Kind::kUnopened)
    return changed_if(one.text != other.text || one.primitive != other.primitive);

  const Counterpart found = tracker.identity().forward(earlier.address());
  if (found.address == later.address()) return std::nullopt;
  // Matching leaves out what is only weakly held, so its silence says nothing about such an object.
  if (found.evidence != Evidence::kExact && !before.reachable().contains(earlier.address())) return std::nullopt;
  return found.evidence;
}

void visit_changed_fields(Tracker& tracker, FunctionRef<void(const HistoryEntry&)> visit) {
  const hotspot::ObjectReader& earlier = tracker.before.state->objects();
  const hotspot::ObjectReader& later = tracker.now.state->objects();
  const Address old_address = tracker.before.destination->value.address();
  const auto object = later.object_at(tracker.now.destination->value.address());
  if (!object) return;
  const bool is_class = later.mirrored_class(*object) != nullptr;
  later.for_each_slot(*object, [&](const Slot& slot) {
    if (slot.field != nullptr && (slot.field->injected || slot.field->is_static() != is_class)) return;
    const auto old_value = earlier.read({old_address + (slot.address - object->address), slot.type});
    const auto value = later.read(slot);
    const auto evidence = old_value && value ? change_between(tracker, *old_value, *value) : std::nullopt;
    if (!evidence) return;
    HistoryEntry entry = tracker.entry(Event::kChanged, *object, slot, *value);
    entry.field = slot_name(*object, slot);
    entry.evidence = std::max(entry.evidence, *evidence);
    visit(entry);
  });
}

}  // namespace

void history(const State& anchor, const Path& path, FunctionRef<void(const HistoryEntry&)> visit) {
  for (Tracker tracker(anchor, path); tracker.advance();) {
    const auto& before = tracker.before.destination;
    const auto& now = tracker.now.destination;
    if (before && !now) {
      HistoryEntry entry = tracker.entry(Event::kGone);
      entry.attribution.reason = tracker.now.dead_end;
      visit(entry);
    } else if (now && !before) {
      visit(tracker.value_entry(Event::kFirstSeen));
    } else if (now && now->links.empty() && now->value.is_reference()) {
      visit_changed_fields(tracker, visit);
    } else if (const auto evidence = now ? change_between(tracker, before->value, now->value) : std::nullopt) {
      HistoryEntry entry = tracker.value_entry(Event::kChanged);
      entry.evidence = std::max(entry.evidence, *evidence);
      visit(entry);
    }
  }
}

void history(const State& anchor, std::string_view path, FunctionRef<void(const HistoryEntry&)> visit) {
  history(anchor, path.find("..") == std::string_view::npos ? Path::parse(path) : format::WatchPath::parse(path).path,
          visit);
}

std::optional<HistoryEntry> first_holding(const State& anchor, const Comparison& comparison) {
  std::string incomparable_type;
  bool ever_compared = false;
  for (Tracker tracker(anchor, comparison.path); tracker.advance();) {
    if (!tracker.now.destination) continue;
    const Value value = tracker.now.destination->value;
    const auto order = compare(tracker.now.state->objects(), value, comparison.literal);
    if (!order) {
      incomparable_type = brief_view(*tracker.now.state, value).type;
      continue;
    }
    ever_compared |= value != Value::of({});
    // As in Java, null and NaN differ from everything, and are neither less nor greater.
    const bool holds = std::is_lt(*order)   ? comparison.if_less
                       : std::is_gt(*order) ? comparison.if_greater
                       : std::is_eq(*order) ? comparison.if_equal
                                            : comparison.if_less && comparison.if_greater;
    if (holds) return tracker.value_entry(tracker.before.destination ? Event::kChanged : Event::kFirstSeen);
  }
  if (ever_compared || incomparable_type.empty()) return std::nullopt;
  throw Error(fmt::format("{} is of type {}, which cannot be compared with that value", comparison.path.text,
                          incomparable_type));
}

}  // namespace heapreel::analysis
