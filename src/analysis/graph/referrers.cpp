#include "analysis/graph/referrers.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/objects/object_finder.h"
#include "analysis/objects/population.h"
#include "analysis/state/reachability.h"

namespace heapreel::analysis {

Referrers referrers_of(const State& state, Address address, uint64_t depth) {
  Referrers result{address, ObjectFinder(state).covering(address)};
  result.is_left_out = state.memory().is_left_out(address);
  // Not a bitmap, as a bad pointer can be unaligned or outside the heap.
  std::unordered_set<Address> wanted = {address, result.covering ? result.covering->address : address};
  hotspot::AddressBitmap asked(state.heap_layout());
  for (const Address each : wanted) asked.insert(each);

  for (uint64_t level = 1; level <= depth && !wanted.empty(); ++level) {
    std::vector<Referrer> found;
    result.unreadable_bytes = for_each_object(state, Population::kAll, [&](const hotspot::Object& owner) {
      state.objects().for_each_reference(owner, [&](const hotspot::Reference& reference) {
        if (!wanted.contains(reference.target)) return;
        found.push_back({level, owner, reference, reachable_objects(state).contains(owner.address)});
      });
    });
    std::stable_partition(found.begin(), found.end(), [](const Referrer& each) { return each.reachable; });
    wanted.clear();
    for (const Referrer& each : found) {
      if (!each.is_static() && asked.insert(each.owner.address)) wanted.insert(each.owner.address);
    }
    result.found.insert(result.found.end(), found.begin(), found.end());
  }
  return result;
}

}  // namespace heapreel::analysis
