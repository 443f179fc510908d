#pragma once

#include "analysis/objects/names.h"

namespace heapreel::analysis {

struct Referrer {
  uint64_t depth = 1;
  hotspot::Object owner;
  hotspot::Reference reference;
  bool reachable = false;  // Whether the owner is. A dead object's references may be stale.

  bool is_static() const { return is_static_slot(reference.slot); }
  const std::string& owner_class() const { return owner_name(owner, reference.slot); }
  std::string field() const { return slot_name(owner, reference.slot); }
};

struct Referrers {
  Address address;
  std::optional<hotspot::Object> covering;  // The object at or around the address, if any.
  std::vector<Referrer> found;              // By depth, then reachable owners first, then by address.
  uint64_t unreadable_bytes = 0;
  bool is_left_out = false;  // The address is in garbage that the state lacks.
};

// The slots that hold an address, or the start of the object around it. Each further level of `depth` gives the slots
// that hold the last one's owners, and costs one walk of the heap. Static fields end the climb.
Referrers referrers_of(const State& state, Address address, uint64_t depth);

}  // namespace heapreel::analysis
