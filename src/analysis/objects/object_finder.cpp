#include "analysis/objects/object_finder.h"

#include <algorithm>

#include "analysis/state/reachability.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::analysis {

using hotspot::Object;

std::optional<Object> ObjectFinder::search(const format::Space& space, Address address,
                                           const hotspot::AddressBitmap* known_starts) {
  std::vector<Address>& landmarks = landmarks_[space.range.begin];
  if (landmarks.empty()) landmarks.push_back(space.range.begin);
  const Address start = std::upper_bound(landmarks.begin(), landmarks.end(), address)[-1];
  std::optional<Object> found;
  walk_space(state_.objects(), {{start, space.range.end}}, known_starts, [&](const Object& object) {
    if (object.address >= landmarks.back() + kPageSize) landmarks.push_back(object.address);
    if (object.range().contains(address)) found = object;
    return object.range().end <= address;
  });
  return found;
}

std::optional<Object> ObjectFinder::covering(Address address) {
  if (!state_.objects().is_used(address)) return std::nullopt;
  const format::Space& space = *state_.objects().space_of(address);
  const auto found = search(space, address, nullptr);
  return found ? found : search(space, address, &reachable_objects(state_));
}

void ObjectFinder::inherit(const ObjectFinder& earlier) {
  // G1's regions are short to walk, and it merges dead objects between pauses.
  Timeline& timeline = *state_.timeline();
  if (timeline.recording().run().collector == format::Collector::kG1) return;
  if (earlier.state_.epoch() + 1 != state_.epoch() || timeline.relocations(state_.epoch())->has_full_collection())
    return;
  for (const format::Space& space : state_.heap_layout().spaces) {
    const auto known = earlier.landmarks_.find(space.range.begin);
    if (!space.young() && known != earlier.landmarks_.end()) landmarks_.insert(*known);
  }
}

}  // namespace heapreel::analysis
