#include "hotspot/heap/heap_survey.h"

#include <algorithm>

#include "base/covering.h"
#include "base/trouble.h"
#include "format/files.h"

namespace heapreel::hotspot {
namespace {

using format::Collector;
using format::SpaceKind;

Collector find_collector(const VmStructs& vm) {
  const auto refuse = [](const std::string& name) {
    return TroubleError(Trouble::kUnsupportedCollector, name + " is not supported");
  };
  if (vm.flag("UseZGC")) throw refuse("ZGC");
  if (vm.flag("UseShenandoahGC")) throw refuse("Shenandoah");
  if (vm.flag("UseConcMarkSweepGC")) throw refuse("CMS");
  if (vm.flag("UseParNewGC")) throw refuse("ParNew");
  if (vm.flag("UseEpsilonGC")) throw refuse("Epsilon");
  if (vm.flag("UseG1GC")) return Collector::kG1;
  if (vm.flag("UseParallelGC")) return Collector::kParallel;
  if (vm.flag("UseSerialGC") || vm.release().heap.serial_may_lack_flag) return Collector::kSerial;
  throw refuse("this collector");
}

}  // namespace

HeapSurvey::HeapSurvey(const VmStructs& vm, const ThreadList& threads)
    : vm_(vm), memory_(vm.memory()), threads_(threads), collector_(find_collector(vm)) {}

AddressRange HeapSurvey::find_reserved() const {
  const Address region = heap_ + vm_.get("CollectedHeap::_reserved");
  const Address begin = memory_.pointer(region + vm_.get("MemRegion::_start"));
  const AddressRange reserved{
      begin, begin + memory_.load_or_zero<uint64_t>(region + vm_.get("MemRegion::_word_size")) * kWordSize};
  if (reserved.empty()) throw Error("the VM has no Java heap yet");
  if (reserved.size() > format::kMaxHeapSize)
    throw TroubleError(Trouble::kHeapTooLarge, "heaps over 1 TiB are not supported");
  return reserved;
}

HeapSurvey::Spaces HeapSurvey::find_spaces() const {
  if (collector_ == Collector::kG1) return G1Regions(vm_, heap_, reserved_);
  return collector_ == Collector::kSerial ? Generations::of_serial(vm_, heap_) : Generations::of_parallel(vm_, heap_);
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
  if (const auto* regions = std::get_if<G1Regions>(&spaces_)) {
    for (const AddressRange table : regions->side_tables(reserved_)) {
      if (!table.overlaps(cards)) tables.push_back(table);
    }
  }
  return tables;
}

void HeapSurvey::spaces(std::vector<format::Space>& spaces) const {
  spaces.clear();
  std::visit([&](const auto& heap) { heap.add_spaces(reserved_, spaces); }, spaces_);
}

double HeapSurvey::eden_fill() const {
  std::vector<format::Space> all;
  spaces(all);
  uint64_t used = 0;
  for (const format::Space& space : all) used += space.kind == SpaceKind::kEden ? space.range.size() : 0;
  const uint64_t capacity = std::visit([](const auto& heap) { return heap.eden_capacity(); }, spaces_);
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
  std::sort(gaps.begin(), gaps.end(), kByAddress);
  for (size_t index = 1; index < gaps.size(); ++index) {
    gaps[index - 1].range.end = std::min(gaps[index - 1].range.end, gaps[index].range.begin);
  }
}

}  // namespace heapreel::hotspot
