#include "hotspot/heap/g1.h"

#include <algorithm>

namespace heapreel::hotspot {

G1Regions::G1Regions(const VmStructs& vm, Address heap, AddressRange reserved) : vm_(vm), heap_(heap) {
  constexpr uint64_t kMaxRegions = 1 << 20;
  const Address table = manager_ + vm.get("G1HeapRegionManager::_regions|HeapRegionManager::_regions");
  table_ = memory_.pointer(table + vm.get("G1HeapRegionTable::_base"));
  length_ = std::min(kMaxRegions, memory_.load_or_zero<uint64_t>(table + vm.get("G1HeapRegionTable::_length")));
  const auto type = vm.find("G1HeapRegion::_type|HeapRegion::_type");
  type_ = type ? *type : find_unexported_type(reserved);
}

// The first of the possible places at which most regions in use have a tag. Some may be changing just now.
uint64_t G1Regions::find_unexported_type(AddressRange reserved) const {
  const std::array<uint64_t, 5> tags = {private_.eden_tag, private_.survivor_tag, starts_humongous_,
                                        starts_humongous_ + 1, private_.old_tag};
  for (const uint32_t past_base : private_.region_type) {
    const uint64_t offset = vm_.get("G1OffsetTableContigSpace") + past_base;
    int64_t votes = 0;
    for (uint64_t index = 0; index < length_; ++index) {
      const Address region = memory_.pointer(table_ + index * kWordSize);
      if (!region || fields_.used_range(memory_, region, reserved).empty()) continue;
      votes += std::ranges::count(tags, memory_.load_or_zero<uint32_t>(region + offset)) > 0 ? 1 : -1;
    }
    if (votes > 0) return offset;
  }
  vm_.refuse("the type of G1's regions cannot be found");
}

void G1Regions::add_spaces(AddressRange reserved, std::vector<format::Space>& spaces) const {
  using enum format::SpaceKind;
  for (uint64_t index = 0; index < length_; ++index) {
    const Address region = memory_.pointer(table_ + index * kWordSize);
    const AddressRange range = region ? fields_.used_range(memory_, region, reserved) : AddressRange{};
    if (range.empty()) continue;
    const auto tag = memory_.load_or_zero<uint32_t>(region + type_);
    const bool continues_humongous = tag == starts_humongous_ + 1;
    // On JDK 8 a humongous object's first region already spans the others.
    if (!spaces.empty() && (continues_humongous || range.begin < spaces.back().range.end)) {
      spaces.back().range.end = std::max(spaces.back().range.end, range.end);
      continue;
    }
    spaces.push_back({range, tag == private_.eden_tag       ? kEden
                             : tag == private_.survivor_tag ? kSurvivor
                             : tag == starts_humongous_     ? kHumongous
                                                            : kOld});
  }
}

uint64_t G1Regions::eden_capacity() const {
  const auto monitor = vm_.find("G1CollectedHeap::_monitoring_support|G1CollectedHeap::_g1mm");
  const auto committed = vm_.find("G1MonitoringSupport::_eden_space_committed|G1MonitoringSupport::_eden_committed");
  return monitor && committed ? memory_.load_or_zero<uint64_t>(memory_.pointer(heap_ + *monitor) + *committed) : 0;
}

std::vector<AddressRange> G1Regions::side_tables(AddressRange reserved) const {
  // The region manager points to a mapper for each table. None is exported, but the sizes give them away.
  constexpr uint64_t kBytesPerCard = 512;
  constexpr uint64_t kBytesPerBitmapByte = 64;
  std::vector<AddressRange> tables;
  for (uint64_t offset = 0; offset < vm_.get_or_zero("G1HeapRegionManager|HeapRegionManager"); offset += kWordSize) {
    const auto table = memory_.load_or_zero<AddressRange>(memory_.pointer(manager_ + offset) + private_.mapper_bounds);
    const bool fits =
        table.size() == reserved.size() / kBytesPerCard || table.size() == reserved.size() / kBytesPerBitmapByte;
    if (fits && table.begin && table.begin.page_offset() == 0 && table.end.page_offset() == 0 &&
        !table.overlaps(reserved)) {
      tables.push_back(table);
    }
  }
  return tables;
}

}  // namespace heapreel::hotspot
