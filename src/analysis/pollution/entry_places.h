#pragma once

// Where a container's entry is: in a path, and in the heap.

#include "analysis/state/state.h"
#include "hotspot/objects/containers.h"

namespace heapreel::analysis {

// As a path has them between brackets.
std::string string_literal(std::string_view text);
std::string key_literal(const State& state, hotspot::Value key);

// A new node is filled in as it is allocated, which no log sees. The store that links it in tells who added it.
class EntryLinks {
 public:
  EntryLinks(const hotspot::ObjectReader& reader, const hotspot::Object& object, const hotspot::Container& container);

  // The owner and the slot. Nulls if there is none.
  std::pair<Address, Address> link_to(Address node) const;

 private:
  std::unordered_map<Address, std::pair<Address, Address>> links_;
};

}  // namespace heapreel::analysis
