#pragma once

#include <vector>

#include "hotspot/heap/spaces.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// A heap of eden, two survivor spaces and an old space.
struct Generations {
  static Generations of_serial(const VmStructs& vm, Address heap);
  static Generations of_parallel(const VmStructs& vm, Address heap);

  void add_spaces(AddressRange reserved, std::vector<format::Space>& spaces) const;
  uint64_t eden_capacity() const;

  const memory::Memory& memory;
  // The generations' fields that point to the spaces. The survivor spaces swap theirs at each collection.
  Address eden;
  Address from;
  Address to;
  Address old;
  SpaceFields fields;
  std::optional<uint64_t> space_end;
};

}  // namespace heapreel::hotspot
