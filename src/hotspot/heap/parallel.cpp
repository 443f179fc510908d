#include "hotspot/heap/generations.h"

namespace heapreel::hotspot {

Generations Generations::of_parallel(const VmStructs& vm, Address heap) {
  const Address young = vm.memory().pointer(vm.field_of(heap, "ParallelScavengeHeap::_young_gen"));
  const Address tenured = vm.memory().pointer(vm.field_of(heap, "ParallelScavengeHeap::_old_gen"));
  return {.memory = vm.memory(),
          .eden = young + vm.get("PSYoungGen::_eden_space"),
          .from = young + vm.get("PSYoungGen::_from_space"),
          .to = young + vm.get("PSYoungGen::_to_space"),
          .old = tenured + vm.get("PSOldGen::_object_space"),
          .fields = {vm.get("MutableSpace::_bottom|ImmutableSpace::_bottom"), vm.get("MutableSpace::_top")},
          .space_end = vm.find("MutableSpace::_end|ImmutableSpace::_end")};
}

}  // namespace heapreel::hotspot
