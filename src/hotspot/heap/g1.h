#pragma once

#include <vector>

#include "hotspot/heap/spaces.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// G1's heap of regions.
class G1Regions {
 public:
  G1Regions(const VmStructs& vm, Address heap, AddressRange reserved);

  void add_spaces(AddressRange reserved, std::vector<format::Space>& spaces) const;
  uint64_t eden_capacity() const;
  // Its bitmaps and its tables of a byte for each card, as far as they can be found.
  std::vector<AddressRange> side_tables(AddressRange reserved) const;

 private:
  uint64_t find_unexported_type(AddressRange reserved) const;

  const VmStructs& vm_;
  const memory::Memory& memory_ = vm_.memory();
  const Release::Heap& private_ = vm_.release().heap;
  Address heap_;
  Address manager_ = heap_ + vm_.get("G1CollectedHeap::_hrm");
  Address table_;
  uint64_t length_ = 0;
  SpaceFields fields_{
      vm_.get("G1HeapRegion::_bottom|HeapRegion::_bottom|Space::_bottom"),
      vm_.get("G1HeapRegion::_top|HeapRegion::_top|G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top")};
  uint64_t type_ = 0;
  uint64_t starts_humongous_ = vm_.find("G1HeapRegionType::StartsHumongousTag|HeapRegionType::StartsHumongousTag")
                                   .value_or(private_.starts_humongous_tag);
};

}  // namespace heapreel::hotspot
