#pragma once

#include "analysis/state/object_scanner.h"
#include "analysis/state/progress_meter.h"
#include "analysis/state/sweep.h"

namespace heapreel::analysis {

// Visits each object that it is told to reach once, in an order that suits the page cache.
class Tracer {
 public:
  Tracer(const State& state, std::span<const Address> starts)
      : scanner_(state),
        reached_(state.heap_layout()),
        sweep_(state.heap_layout()),
        meter_(state.progress(), "tracing objects", state.used_bytes()) {
    for (const Address start : starts) reach(start);
  }

  bool has_reached(Address address) const { return reached_.contains(address); }
  void reach(Address address) {
    if (!reached_.contains(address) && address && reached_.insert(address)) sweep_.add(address);
  }
  // Visits it even if it was reached before. False if it is null.
  bool go_on_from(Address address) {
    if (!address) return false;
    reached_.insert(address);
    sweep_.add(address);
    return true;
  }

  // Until no object waits. The visitors are those of ObjectScanner::scan(), and may call reach().
  template <class OnObject, class OnEdge>
  [[gnu::flatten]] void run(const OnObject& on_object, const OnEdge& on_edge) {
    const auto visit = [&](const hotspot::Object& object, uint32_t type_number) {
      on_object(object, type_number);
      meter_.advance(object.size);
    };
    while (const Address address = sweep_.take()) {
      if (!scanner_.scan(address, visit, on_edge)) not_objects_.push_back(address);
    }
  }

  const std::vector<const hotspot::ClassInfo*>& types() const { return scanner_.types(); }
  // The objects that were visited.
  hotspot::AddressBitmap finish() {
    for (const Address address : not_objects_) reached_.erase(address);
    return std::move(reached_);
  }

 private:
  ObjectScanner scanner_;
  hotspot::AddressBitmap reached_;
  Sweep sweep_;
  ProgressMeter meter_;
  std::vector<Address> not_objects_;
};

}  // namespace heapreel::analysis
