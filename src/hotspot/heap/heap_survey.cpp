#include "hotspot/heap/heap_survey.h"

#include <algorithm>

#include "base/covering.h"
#include "format/files.h"

namespace heapreel::hotspot {
namespace {

using format::Collector;
using format::SpaceKind;

constexpr uint32_t kEdenTag = 2;
constexpr uint32_t kSurvivorTag = 3;
constexpr uint64_t kMaxRegions = 1 << 20;

Collector find_collector(const VmStructs& vm) {
  const auto refuse = [](const std::string& name) {
    return Error(name + " is not supported; run with -XX:+UseG1GC, -XX:+UseParallelGC or -XX:+UseSerialGC");
  };
  if (vm.flag("UseZGC")) throw refuse("ZGC");
  if (vm.flag("UseShenandoahGC")) throw refuse("Shenandoah");
  if (vm.flag("UseConcMarkSweepGC")) throw refuse("CMS");
  if (vm.flag("UseParNewGC")) throw refuse("ParNew");
  if (vm.flag("UseEpsilonGC")) throw refuse("Epsilon");
  if (vm.flag("UseG1GC")) return Collector::kG1;
  if (vm.flag("UseParallelGC")) return Collector::kParallel;
  // On a small machine JDK 8 picks Serial without setting its flag.
  if (vm.flag("UseSerialGC") || vm.jdk_major() == 8) return Collector::kSerial;
  throw refuse("this collector");
}

bool by_address(const auto& left, const auto& right) {
  return left.range.begin < right.range.begin;
}

}  // namespace

HeapSurvey::HeapSurvey(const VmStructs& vm, const ThreadList& threads)
    : vm_(vm), memory_(vm.memory()), threads_(threads), collector_(find_collector(vm)) {
  const Address region = heap_ + vm.get("CollectedHeap::_reserved");
  reserved_.begin = memory_.pointer(region + vm.get("MemRegion::_start"));
  reserved_.end =
      reserved_.begin + memory_.load_or_zero<uint64_t>(region + vm.get("MemRegion::_word_size")) * kWordSize;
  if (reserved_.empty()) throw Error("the VM has no Java heap yet");
  if (reserved_.size() > format::kMaxHeapSize) throw Error("heaps over 1 TiB are not supported; lower -Xmx");

  if (collector_ == Collector::kSerial) find_serial_spaces();
  if (collector_ == Collector::kParallel) find_parallel_spaces();
  if (collector_ == Collector::kG1) find_regions();
}

void HeapSurvey::find_serial_spaces() {
  const auto generation = [&](const char* names, uint64_t level) {
    const auto field = vm_.find(names);
    return memory_.pointer(heap_ + (field ? *field : vm_.get("GenCollectedHeap::_gens") + level * kWordSize));
  };
  const Address young = generation("SerialHeap::_young_gen|GenCollectedHeap::_young_gen", 0);
  const Address old = generation("SerialHeap::_old_gen|GenCollectedHeap::_old_gen", 1);
  space_pointers_ = {
      {young + vm_.get("DefNewGeneration::_eden_space"), SpaceKind::kEden},
      {young + vm_.get("DefNewGeneration::_from_space"), SpaceKind::kSurvivor},
      {young + vm_.get("DefNewGeneration::_to_space"), SpaceKind::kSurvivor},
      {old + vm_.get("TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space"), SpaceKind::kOld}};
  bottom_ = vm_.get("ContiguousSpace::_bottom|Space::_bottom");
  top_ = vm_.get("ContiguousSpace::_top");
}

void HeapSurvey::find_parallel_spaces() {
  const Address young = memory_.pointer(vm_.address("ParallelScavengeHeap::_young_gen"));
  const Address old = memory_.pointer(vm_.address("ParallelScavengeHeap::_old_gen"));
  space_pointers_ = {{young + vm_.get("PSYoungGen::_eden_space"), SpaceKind::kEden},
                     {young + vm_.get("PSYoungGen::_from_space"), SpaceKind::kSurvivor},
                     {young + vm_.get("PSYoungGen::_to_space"), SpaceKind::kSurvivor},
                     {old + vm_.get("PSOldGen::_object_space"), SpaceKind::kOld}};
  bottom_ = vm_.get("MutableSpace::_bottom|ImmutableSpace::_bottom");
  top_ = vm_.get("MutableSpace::_top");
}

void HeapSurvey::find_regions() {
  const Address table =
      heap_ + vm_.get("G1CollectedHeap::_hrm") + vm_.get("G1HeapRegionManager::_regions|HeapRegionManager::_regions");
  regions_.table = memory_.pointer(table + vm_.get("G1HeapRegionTable::_base"));
  regions_.length =
      std::min(kMaxRegions, memory_.load_or_zero<uint64_t>(table + vm_.get("G1HeapRegionTable::_length")));
  bottom_ = vm_.get("G1HeapRegion::_bottom|HeapRegion::_bottom|Space::_bottom");
  top_ = vm_.get("G1HeapRegion::_top|HeapRegion::_top|G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top");

  // JDK 8 exports neither the type nor its tags. There it follows a pointer, an index and a context byte.
  const auto type = vm_.find("G1HeapRegion::_type|HeapRegion::_type");
  regions_.type = type ? *type : vm_.get("G1OffsetTableContigSpace") + 16;
  regions_.starts_humongous =
      vm_.find("G1HeapRegionType::StartsHumongousTag|HeapRegionType::StartsHumongousTag").value_or(4);
  regions_.continues_humongous = regions_.starts_humongous + 1;
}

AddressRange HeapSurvey::card_table() const {
  if (const auto field = vm_.find("CollectedHeap::_barrier_set")) {
    const Address barriers = memory_.pointer(heap_ + *field);
    const Address cards = memory_.pointer(barriers + vm_.get("CardTableModRefBS::_byte_map"));
    return {cards, cards + memory_.load_or_zero<uint64_t>(barriers + vm_.get("CardTableModRefBS::_byte_map_size"))};
  }
  const Address barriers = memory_.pointer(vm_.address("BarrierSet::_barrier_set"));
  const Address table = memory_.pointer(barriers + vm_.get("CardTableBarrierSet::_card_table"));
  const Address cards = memory_.pointer(table + vm_.get("CardTable::_byte_map"));
  return {cards, cards + memory_.load_or_zero<uint64_t>(table + vm_.get("CardTable::_byte_map_size"))};
}

std::vector<AddressRange> HeapSurvey::side_tables() const {
  const AddressRange cards = card_table();
  std::vector<AddressRange> tables = {{cards.begin.page_ceiling(), cards.end.page_floor()}};
  if (collector_ != Collector::kG1) return tables;

  // G1's region manager points to a mapper for each table. None is exported, but the sizes give them away.
  constexpr uint64_t kMapperBounds = 2 * kWordSize;
  constexpr uint64_t kBytesPerCard = 512;
  constexpr uint64_t kBytesPerBitmapByte = 64;
  const Address manager = heap_ + vm_.get("G1CollectedHeap::_hrm");
  for (uint64_t offset = 0; offset < vm_.get_or_zero("G1HeapRegionManager|HeapRegionManager"); offset += kWordSize) {
    const auto table = memory_.load_or_zero<AddressRange>(memory_.pointer(manager + offset) + kMapperBounds);
    const bool fits =
        table.size() == reserved_.size() / kBytesPerCard || table.size() == reserved_.size() / kBytesPerBitmapByte;
    if (fits && table.begin && table.begin.page_offset() == 0 && table.end.page_offset() == 0 &&
        !table.overlaps(reserved_) && !table.overlaps(cards)) {
      tables.push_back(table);
    }
  }
  return tables;
}

AddressRange HeapSurvey::used_range(Address space) const {
  const AddressRange range{memory_.pointer(space + bottom_), memory_.pointer(space + top_)};
  return reserved_.begin <= range.begin && range.end <= reserved_.end ? range : AddressRange{};
}

void HeapSurvey::add_regions(std::vector<format::Space>& spaces) const {
  for (uint64_t index = 0; index < regions_.length; ++index) {
    const Address region = memory_.pointer(regions_.table + index * kWordSize);
    const AddressRange range = region ? used_range(region) : AddressRange{};
    if (range.empty()) continue;
    const auto tag = memory_.load_or_zero<uint32_t>(region + regions_.type);
    // On JDK 8 a humongous object's first region already spans the others.
    if (!spaces.empty() && (tag == regions_.continues_humongous || range.begin < spaces.back().range.end)) {
      spaces.back().range.end = std::max(spaces.back().range.end, range.end);
      continue;
    }
    const SpaceKind kind = tag == kEdenTag                    ? SpaceKind::kEden
                           : tag == kSurvivorTag              ? SpaceKind::kSurvivor
                           : tag == regions_.starts_humongous ? SpaceKind::kHumongous
                                                              : SpaceKind::kOld;
    spaces.push_back({range, kind});
  }
}

void HeapSurvey::spaces(std::vector<format::Space>& spaces) const {
  spaces.clear();
  if (collector_ == Collector::kG1) return add_regions(spaces);
  for (const SpacePointer& pointer : space_pointers_) {
    const AddressRange range = used_range(memory_.pointer(pointer.field));
    if (!range.empty()) spaces.push_back({range, pointer.kind});
  }
  std::sort(spaces.begin(), spaces.end(), by_address<format::Space, format::Space>);
}

uint64_t HeapSurvey::eden_capacity() const {
  if (collector_ != Collector::kG1) {
    const Address eden = memory_.pointer(space_pointers_.front().field);
    const auto end = vm_.find(collector_ == Collector::kSerial ? "ContiguousSpace::_end|Space::_end"
                                                               : "MutableSpace::_end|ImmutableSpace::_end");
    return end ? memory_.pointer(eden + *end) - memory_.pointer(eden + bottom_) : 0;
  }
  const auto monitor = vm_.find("G1CollectedHeap::_monitoring_support|G1CollectedHeap::_g1mm");
  const auto committed = vm_.find("G1MonitoringSupport::_eden_space_committed|G1MonitoringSupport::_eden_committed");
  return monitor && committed ? memory_.load_or_zero<uint64_t>(memory_.pointer(heap_ + *monitor) + *committed) : 0;
}

double HeapSurvey::eden_fill() const {
  std::vector<format::Space> all;
  spaces(all);
  uint64_t used = 0;
  for (const format::Space& space : all) used += space.kind == SpaceKind::kEden ? space.range.size() : 0;
  const uint64_t capacity = eden_capacity();
  return capacity == 0 ? 0 : static_cast<double>(used) / static_cast<double>(capacity);
}

void HeapSurvey::gaps(std::span<const format::Space> spaces, std::vector<format::Gap>& gaps) const {
  gaps.clear();
  threads_.for_each([&](Address thread) {
    const AddressRange unused = threads_.unused_buffer(thread);
    if (const format::Space* space = covering(spaces, unused.begin)) {
      gaps.push_back({{unused.begin, std::min(unused.end, space->range.end)}});
    }
  });
  std::sort(gaps.begin(), gaps.end(), by_address<format::Gap, format::Gap>);
  for (size_t index = 1; index < gaps.size(); ++index) {
    gaps[index - 1].range.end = std::min(gaps[index - 1].range.end, gaps[index].range.begin);
  }
}

}  // namespace heapreel::hotspot
