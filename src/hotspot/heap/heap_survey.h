#pragma once

#include <vector>

#include "format/records.h"
#include "hotspot/thread_list.h"

namespace heapreel::hotspot {

// Which parts of the heap are in use. The answers are consistent only inside a safepoint.
class HeapSurvey {
 public:
  // Throws Error, naming the flag to use instead, unless the collector is G1, Parallel or Serial.
  HeapSurvey(const VmStructs& vm, const ThreadList& threads);

  format::Collector collector() const { return collector_; }
  AddressRange reserved() const { return reserved_; }
  // The collector's own tables about the heap, as far as they can be found. Page aligned.
  std::vector<AddressRange> side_tables() const;

  // The VM's own counts. One pause may hold several collections, or none.
  uint32_t collections() const { return memory_.load_or_zero<uint32_t>(heap_ + collections_); }
  uint32_t full_collections() const { return memory_.load_or_zero<uint32_t>(heap_ + collections_ + 4); }

  // A count that grows with each collection that JVMTI may not announce, as for a heap dump, and never without objects
  // moving. G1 announces its young collections, and on JDK 8 counts a cleanup among them.
  uint32_t moving_collections() const {
    return collector_ == format::Collector::kG1 ? full_collections() : collections();
  }

  // How full eden is, from 0 to about 1; 0 if the VM does not tell. Good enough outside a safepoint.
  double eden_fill() const;

  // Both replace the vector's contents, in address order. Empty spaces are left out.
  void spaces(std::vector<format::Space>& spaces) const;
  void gaps(std::span<const format::Space> spaces, std::vector<format::Gap>& gaps) const;

 private:
  // A generation's field that points to a space. The survivor spaces swap theirs at each collection.
  struct SpacePointer {
    Address field;
    format::SpaceKind kind;
  };

  struct RegionTable {
    Address table;
    uint64_t length = 0;
    uint64_t type = 0;
    uint64_t starts_humongous = 0;
    uint64_t continues_humongous = 0;
  };

  void find_serial_spaces();
  void find_parallel_spaces();
  void find_regions();
  void add_regions(std::vector<format::Space>& spaces) const;
  AddressRange used_range(Address space) const;
  AddressRange card_table() const;
  uint64_t eden_capacity() const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  const ThreadList& threads_;
  format::Collector collector_;
  Address heap_ = memory_.pointer(vm_.address("Universe::_collectedHeap"));
  uint64_t collections_ = vm_.get("CollectedHeap::_total_collections");
  AddressRange reserved_;
  uint64_t bottom_ = 0;
  uint64_t top_ = 0;
  std::vector<SpacePointer> space_pointers_;
  RegionTable regions_;
};

}  // namespace heapreel::hotspot
