#include "hotspot/heap/generations.h"

#include <algorithm>

namespace heapreel::hotspot {

void Generations::add_spaces(AddressRange reserved, std::vector<format::Space>& spaces) const {
  using enum format::SpaceKind;
  for (const auto& [pointer, kind] : {std::pair(eden, kEden), {from, kSurvivor}, {to, kSurvivor}, {old, kOld}}) {
    const AddressRange range = fields.used_range(memory, memory.pointer(pointer), reserved);
    if (!range.empty()) spaces.push_back({range, kind});
  }
  std::sort(spaces.begin(), spaces.end(), kByAddress);
}

uint64_t Generations::eden_capacity() const {
  const Address space = memory.pointer(eden);
  return space_end ? memory.pointer(space + *space_end) - memory.pointer(space + fields.bottom) : 0;
}

}  // namespace heapreel::hotspot
