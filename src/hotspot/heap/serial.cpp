#include "hotspot/heap/generations.h"

namespace heapreel::hotspot {

Generations Generations::of_serial(const VmStructs& vm, Address heap) {
  const auto generation = [&](const char* names, uint64_t level) {
    const auto field = vm.find(names);
    return vm.memory().pointer(heap + (field ? *field : vm.get("GenCollectedHeap::_gens") + level * kWordSize));
  };
  const Address young = generation("SerialHeap::_young_gen|GenCollectedHeap::_young_gen", 0);
  const Address tenured = generation("SerialHeap::_old_gen|GenCollectedHeap::_old_gen", 1);
  return {.memory = vm.memory(),
          .eden = young + vm.get("DefNewGeneration::_eden_space"),
          .from = young + vm.get("DefNewGeneration::_from_space"),
          .to = young + vm.get("DefNewGeneration::_to_space"),
          .old = tenured + vm.get("TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space"),
          .fields = {vm.get("ContiguousSpace::_bottom|Space::_bottom"), vm.get("ContiguousSpace::_top")},
          .space_end = vm.find("ContiguousSpace::_end|Space::_end")};
}

}  // namespace heapreel::hotspot
