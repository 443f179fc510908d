#include "analysis/objects/population.h"

#include "analysis/state/progress_meter.h"
#include "analysis/state/reachability.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::analysis {

using hotspot::Object;

uint64_t for_each_object(const State& state, Population population, FunctionRef<void(const Object&)> visit) {
  if (population == Population::kReachable) {
    trace(state, objects_of(roots_of(state)), hotspot::Strength::kSoft, visit);
    return 0;
  }
  ProgressMeter meter(state.progress(), "walking the heap", state.used_bytes());
  const auto skipped = walk_heap(state.objects(), &reachable_objects(state), [&](const Object& object) {
    visit(object);
    meter.advance(object.size);
  });
  uint64_t bytes = 0;
  for (const hotspot::Skipped& each : skipped) bytes += each.range.size();
  return bytes;
}

}  // namespace heapreel::analysis
