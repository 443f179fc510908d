#include "analysis/verify/heap_check.h"

#include <fmt/format.h>

#include "analysis/objects/names.h"
#include "analysis/state/reachability.h"
#include "analysis/writes/write_log.h"
#include "analysis/writes/write_targets.h"

namespace heapreel::analysis {
namespace {

using hotspot::Object;
using DamageKind = HeapDamage::Kind;

bool is_sure(const hotspot::Reference& reference) {
  return !reference.conservative && reference.strength != hotspot::Strength::kWeak;
}

class Checker {
 public:
  explicit Checker(const State& state) : state_(state), reader_(state.objects()), finder_(state) {}

  std::optional<HeapDamage> run() {
    std::vector<Root> roots = roots_of(state_);
    std::erase_if(roots, [](const Root& root) { return root.kind == format::RootKind::kConservative; });
    const hotspot::AddressBitmap live = trace_through(
        state_, objects_of(roots), [](const auto& edge) { return is_sure(edge); },
        [&](const Object& object) { check(object); });
    for (const Root& root : roots) {
      if (!live.contains(root.object) && starts_an_object(root.object)) bad_header(root.object, "names no class");
    }
    // A wrong class or length shows as an object that runs into the next.
    if (!damage_) {
      live.for_each([&](Address address) {
        const auto object = reader_.object_at(address);
        const Address inner = object ? live.first_in({address + 1, object->range().end}) : Address();
        if (inner) bad_header(address, "makes it overlap the object at " + to_string(inner));
      });
    }
    if (const auto previous = damage_ ? finder_.covering(damaged_object_ - 1) : std::nullopt) {
      damage_->previous = {previous->address, previous->type->name};
    }
    return damage_;
  }

 private:
  void found(DamageKind kind, Address object, Address address, std::string description) {
    if (damage_ && damage_->address <= address) return;
    damage_ = {kind, state_.epoch(), address, std::move(description)};
    damaged_object_ = object;
  }

  void bad_header(Address object, const std::string& what) {
    found(DamageKind::kHeader, object, object, fmt::format("the header at {} {}", to_string(object), what));
  }

  // Going by the object before it, whatever its own header says.
  bool starts_an_object(Address address) {
    if (!reader_.is_used(address)) return false;
    if (reader_.space_of(address)->range.begin == address || !reader_.is_used(address - 1)) return true;
    const auto previous = finder_.covering(address - 1);
    return previous && previous->range().end == address;
  }

  void check(const Object& object) {
    const auto mark = state_.memory().load_or_zero<uint64_t>(object.address);
    if (!reader_.model().is_sound(mark)) {
      bad_header(object.address, fmt::format("of a {} has the mark word {:#x}", object.type->name, mark));
    }
    reader_.for_each_reference(object, [&](const hotspot::Reference& reference) {
      if (!is_sure(reference) || reader_.object_at(reference.target)) return;
      if (starts_an_object(reference.target))
        return bad_header(reference.target, "names no class, or a size that does not fit");
      // Each object after the first broken one of a run looks like this too, but the first one comes before it.
      if (reader_.is_used(reference.target) && !finder_.covering(reference.target)) {
        return bad_header(reference.target, "names no class");
      }
      found(DamageKind::kReference, object.address, reference.slot.address,
            fmt::format("{} of the {} at {} holds {}, where no object starts", slot_name(object, reference.slot),
                        owner_name(object, reference.slot), to_string(object.address), to_string(reference.target)));
    });
  }

  const State& state_;
  const hotspot::ObjectReader& reader_;
  ObjectFinder finder_;
  std::optional<HeapDamage> damage_;
  Address damaged_object_;
};

void add_stores(const std::shared_ptr<Timeline>& timeline, HeapDamage& damage) {
  const auto relocations = timeline->relocations(damage.epoch);
  const auto on_the_page = [&](const format::Write& write) {
    const Whereabouts place = relocations->backward(damage.address, Relocations::kEpochEnd, write.collections);
    return place.known() && place.address.page_floor() == write.address.page_floor();
  };
  WriteTargets targets(timeline);
  WriteLog(timeline->recording()).for_each(damage.epoch, on_the_page, [&](LoggedWrite write) {
    targets.identify(write);
    damage.stores.push_back(std::move(write));
  });
}

}  // namespace

std::optional<HeapDamage> check_heap(const State& state) {
  return Checker(state).run();
}

std::optional<HeapDamage> check_heap(const std::shared_ptr<Timeline>& timeline, const Progress& progress) {
  const auto epochs = timeline->recording().epochs();
  for (const format::IndexEntry& entry : epochs) {
    if (progress) progress("checking objects", entry.epoch - epochs.front().epoch, epochs.size());
    const State state(timeline, entry.epoch);
    if (auto damage = check_heap(state)) {
      add_stores(timeline, *damage);
      return damage;
    }
  }
  return std::nullopt;
}

}  // namespace heapreel::analysis
