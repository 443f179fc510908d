#include "analysis/diff/change_origins.h"

#include "analysis/diff/traced_origins.h"
#include "analysis/history/watch_attributor.h"
#include "analysis/state/progress_meter.h"
#include "analysis/writes/first_touch_attributor.h"

namespace heapreel::analysis {
namespace {

// A change whose slot has held its final value from the state at hand onwards.
struct Pending {
  FieldChange* change;
  hotspot::Object owner;
  hotspot::Slot slot;
};

enum class Step { kUnchanged, kChanged, kLost };

// Moves `pending` to `earlier` if its slot holds the same there. A look-alike would lead to another object's writer,
// so only sure counterparts count.
Step step_back(const State& earlier, const State& later, const Identity& identity, Pending& pending) {
  const Counterpart counterpart = identity.backward(pending.owner.address);
  const auto owner = earlier.objects().object_at(counterpart.address);
  if (!owner || counterpart.evidence == Evidence::kShape) return Step::kLost;
  hotspot::Slot slot = pending.slot;
  slot.address = owner->address + (slot.address - pending.owner.address);

  const auto old = earlier.objects().read(slot);
  auto value = later.objects().read(pending.slot);
  if (!old || !value) return Step::kLost;
  if (value->is_reference() && value->address() && old->address()) {
    const Counterpart target = identity.backward(value->address());
    if (target.evidence == Evidence::kShape) return Step::kLost;
    value = hotspot::Value::of(target.address);
  }
  if (*old != *value) return Step::kChanged;
  pending.owner = *owner;
  pending.slot = slot;
  return Step::kUnchanged;
}

// Even where the trail ends, a log may show the store.
void find_writers(const State& earlier, const State& later, std::span<const std::pair<Pending, Step>> changed,
                  StoreReplay& replay, FleetingSites& fleeting) {
  std::vector<Address> owners;
  for (const auto& [each, step] : changed) owners.push_back(each.owner.address);
  const TraceAttributor traces(replay, earlier, later, std::move(owners));
  WatchAttributor watches(later);
  FirstTouchAttributor first_touches(later, fleeting);
  for (const auto& [each, step] : changed) {
    std::optional<Attribution> found = watches.who_wrote(each.slot);
    if (!found) found = traces.who_wrote(each.slot);
    if (!found) found = traces.review(each.owner, each.slot, first_touches.who_wrote(each.owner, each.slot));
    if (step == Step::kChanged || found->writer) {
      each.change->attribution = std::move(*found);
      each.change->epoch = later.epoch();
    } else {
      each.change->attribution = {.reason = "it cannot be followed for certain through a collection in epoch " +
                                            std::to_string(later.epoch())};
    }
  }
}

}  // namespace

void trace_change_origins(const State& before, const State& after, std::span<FieldChange* const> changes) {
  if (!after.timeline() || before.timeline() != after.timeline() || before.epoch() >= after.epoch()) return;
  std::vector<Pending> pending;
  pending.reserve(changes.size());
  for (FieldChange* change : changes) {
    const auto owner = after.objects().object_at(change->owner);
    const auto slot = owner ? after.objects().slot_at(*owner, change->slot) : std::nullopt;
    if (owner && slot) pending.push_back({change, *owner, *slot});
  }

  ProgressMeter meter(after.progress(), "finding writers", after.epoch() - before.epoch(), 1);
  FleetingSites fleeting(after.timeline()->recording());
  StoreReplay replay(after.timeline());
  std::unique_ptr<State> kept;
  for (const State* later = &after; !pending.empty(); later = kept.get(), meter.advance(1)) {
    const bool is_first = later->epoch() == before.epoch() + 1;
    auto earlier = is_first ? nullptr : std::make_unique<State>(after.timeline(), later->epoch() - 1, after.progress());
    const Identity identity(is_first ? before : *earlier, *later);
    std::vector<Pending> unchanged;
    std::vector<std::pair<Pending, Step>> changed;
    for (Pending& each : pending) {
      const Step step = is_first ? Step::kChanged : step_back(*earlier, *later, identity, each);
      if (step == Step::kUnchanged) {
        unchanged.push_back(each);
      } else {
        changed.emplace_back(each, step);
      }
    }
    if (!changed.empty()) find_writers(is_first ? before : *earlier, *later, changed, replay, fleeting);
    pending = std::move(unchanged);
    kept = std::move(earlier);
  }
}

}  // namespace heapreel::analysis
