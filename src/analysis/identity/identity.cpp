#include "analysis/identity/identity.h"

#include "analysis/identity/matching.h"

namespace heapreel::analysis {
namespace {

using Fate = Whereabouts::Kind;

}  // namespace

bool same_run(const State& one, const State& other) {
  if (!one.timeline() || !other.timeline()) return false;
  const format::Run& a = one.timeline()->recording().run();
  const format::Run& b = other.timeline()->recording().run();
  return a.pid == b.pid && a.start_unix_ns == b.start_unix_ns;
}

Identity::Identity(const State& before, const State& after, Relation relation)
    : before_(before),
      after_(after),
      same_process_(relation != Relation::kOtherProcess),
      recorded_(relation == Relation::kUnmoved || same_run(before, after)) {
  if (relation == Relation::kUnmoved) epochs_.emplace();
}

Identity::~Identity() = default;

Whereabouts Identity::locate(const State& from, const State& to, Address address) const {
  if (!recorded_) return {Fate::kUnknown};
  const bool forwards = from.epoch() <= to.epoch();
  if (!epochs_) {
    const State& later = forwards ? to : from;
    epochs_.emplace();
    for (uint64_t epoch = std::min(from.epoch(), to.epoch()) + 1; epoch <= later.epoch(); ++epoch) {
      if (!later.timeline()->recording().entry(epoch).has(format::Stream::kCollections)) continue;
      epochs_->push_back(later.timeline()->relocations(epoch));
      loses_objects_ |= epochs_->back()->loses_objects();
    }
  }

  Whereabouts place{Fate::kAt, address};
  for (size_t step = 0; step < epochs_->size() && place.known(); ++step) {
    const Relocations& epoch = *(*epochs_)[forwards ? step : epochs_->size() - 1 - step];
    place = forwards ? epoch.forward(place.address) : epoch.backward(place.address);
  }
  if (place.known() && !to.objects().is_used(place.address)) place = {Fate::kAbsent};
  return !forwards && loses_objects_ && place.kind == Fate::kAbsent ? Whereabouts{Fate::kUnknown} : place;
}

Counterpart Identity::follow(const State& from, const State& to, Address address) const {
  const auto object = from.objects().object_at(address);
  if (!object) return {};
  const Whereabouts place = locate(from, to, address);
  if (place.kind == Fate::kAbsent) return {};
  if (place.known()) {
    // A dead object stays in place until the collector overwrites it with a filler or unloads its class.
    const auto other = to.objects().object_at(place.address);
    return {other && other->type->name == object->type->name && other->size == object->size ? place.address
                                                                                            : Address()};
  }
  if (const auto* type = from.objects().mirrored_class(*object); type != nullptr && recorded_) {
    if (const Address mirror = permanent_mirror(from, *type, to)) return {mirror, Evidence::kAnchor};
  }
  return &from == &before_ ? matching().forward(address) : matching().backward(address);
}

Address Identity::expected_after(Address in_before) const {
  const Whereabouts place = locate(before_, after_, in_before);
  return place.kind == Fate::kUnknown ? matching().forward(in_before).address : place.address;
}

Address Identity::expected_before(Address in_after) const {
  const Whereabouts place = locate(after_, before_, in_after);
  return place.kind == Fate::kUnknown ? matching().backward(in_after).address : place.address;
}

const Matching& Identity::matching() const {
  if (!matching_) matching_ = std::make_unique<Matching>(before_, after_, same_process_);
  return *matching_;
}

}  // namespace heapreel::analysis
