#pragma once

#include <variant>
#include <vector>

#include "hotspot/heap/g1.h"
#include "hotspot/heap/generations.h"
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
  uint32_t full_collections() const {
    return memory_.load_or_zero<uint32_t>(heap_ + collections_ + vm_.release().heap.full_collections);
  }

  // A count that grows with each collection that JVMTI may not announce, as for a heap dump, and never without objects
  // moving. G1 announces its young collections, and on JDK 8 counts a cleanup among them.
  // On an untested release every collection counts, as the place of the other count is a guess.
  uint32_t moving_collections() const { return memory_.load_or_zero<uint32_t>(moving_collections_address()); }
  Address moving_collections_address() const {
    const bool only_full = collector_ == format::Collector::kG1 && vm_.release().is_tested;
    return heap_ + collections_ + (only_full ? vm_.release().heap.full_collections : 0);
  }

  // Whether regions can be freed in a pause that JVMTI does not announce.
  bool frees_unannounced() const {
    return collector_ == format::Collector::kG1 && !vm_.release().heap.announces_cleanup;
  }

  // How full eden is, from 0 to about 1; 0 if the VM does not tell. Good enough outside a safepoint.
  double eden_fill() const;

  // Both replace the vector's contents, in address order. Empty spaces are left out.
  void spaces(std::vector<format::Space>& spaces) const;
  void gaps(std::span<const format::Space> spaces, std::vector<format::Gap>& gaps) const;

 private:
  using Spaces = std::variant<G1Regions, Generations>;

  AddressRange find_reserved() const;
  Spaces find_spaces() const;
  AddressRange card_table() const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  const ThreadList& threads_;
  format::Collector collector_;
  Address heap_ = memory_.pointer(vm_.address("Universe::_collectedHeap"));
  uint64_t collections_ = vm_.get("CollectedHeap::_total_collections");
  AddressRange reserved_ = find_reserved();
  Spaces spaces_ = find_spaces();
};

}  // namespace heapreel::hotspot
