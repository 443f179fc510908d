#include "hotspot/objects/heap_walk.h"

#include <algorithm>

namespace heapreel::hotspot {

std::vector<Skipped> walk_space(const ObjectReader& reader, const format::Space& space,
                                const AddressBitmap* known_starts, FunctionRef<bool(const Object&)> visit) {
  const auto& gaps = reader.heap().gaps;
  auto gap = std::partition_point(gaps.begin(), gaps.end(),
                                  [&](const format::Gap& each) { return each.range.end <= space.range.begin; });
  const auto next_start = [&](AddressRange range) {
    return known_starts != nullptr ? known_starts->first_in(range) : Address();
  };

  std::vector<Skipped> skipped;
  Address previous;
  for (Address position = space.range.begin; position < space.range.end;) {
    if (gap != gaps.end() && gap->range.begin <= position) {
      position = std::max(position, (gap++)->range.end);
      previous = {};
      continue;
    }
    const Address limit = gap != gaps.end() ? std::min(gap->range.begin, space.range.end) : space.range.end;
    const auto object = reader.object_at(position);
    // Stale bytes can pass for a header, but must not swallow an object that is known to be there.
    const bool sound = object && object->range().end <= limit &&
                       (next_start({position, position + 1}) || !next_start({position + 1, object->range().end}));
    if (sound) {
      if (!visit(*object)) break;
      previous = position;
      position += object->size;
    } else if (const Address kept = reader.memory().skip_left_out({position, limit}); kept != position) {
      position = kept;
      previous = {};
    } else {
      const Address resume = next_start({position + 1, limit});
      skipped.push_back({{position, resume ? resume : limit}, previous});
      position = skipped.back().range.end;
      previous = {};
    }
  }
  return skipped;
}

std::vector<Skipped> walk_heap(const ObjectReader& reader, const AddressBitmap* known_starts,
                               FunctionRef<void(const Object&)> visit) {
  std::vector<Skipped> skipped;
  for (const format::Space& space : reader.heap().spaces) {
    const auto here = walk_space(reader, space, known_starts, [&](const Object& object) {
      visit(object);
      return true;
    });
    skipped.insert(skipped.end(), here.begin(), here.end());
  }
  return skipped;
}

}  // namespace heapreel::hotspot
