#include "analysis/census.h"

#include <algorithm>

#include "analysis/meter.h"
#include "analysis/names.h"
#include "analysis/reachability.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::analysis {

using hotspot::Object;

uint64_t for_each_object(const State& state, Population population, FunctionRef<void(const Object&)> visit) {
  if (population == Population::kReachable) {
    trace(state, objects_of(roots_of(state)), hotspot::Strength::kSoft, visit);
    return 0;
  }
  Meter meter(state.progress(), "walking the heap", state.used_bytes());
  const auto skipped = walk_heap(state.objects(), &state.reachable(), [&](const Object& object) {
    visit(object);
    meter.advance(object.size);
  });
  uint64_t bytes = 0;
  for (const hotspot::Skipped& each : skipped) bytes += each.range.size();
  return bytes;
}

Histogram histogram(const State& state, Population population) {
  std::unordered_map<const hotspot::ClassInfo*, Histogram::Row> rows;
  std::array<Histogram::Row*, 256> recent_rows{};
  Histogram result;
  result.unreadable_bytes = for_each_object(state, population, [&](const Object& object) {
    Histogram::Row*& row = recent_rows[object.type->klass.value * 0x9e3779b97f4a7c15 >> 56];
    if (row == nullptr || row->type != object.type)
      row = &rows.try_emplace(object.type, Histogram::Row{object.type}).first->second;
    ++row->count;
    row->bytes += object.size;
  });
  for (const auto& [type, row] : rows) result.rows.push_back(row);
  std::sort(result.rows.begin(), result.rows.end(), [](const Histogram::Row& a, const Histogram::Row& b) {
    return std::tie(b.bytes, a.type->name, a.type->klass) < std::tie(a.bytes, b.type->name, b.type->klass);
  });
  return result;
}

Instances instances_of(const State& state, const std::string& class_name, bool with_subclasses, Population population) {
  const std::string name = require_classes(state.classes(), class_name).front()->info->name;
  Instances result{hotspot::AddressBitmap(state.heap_layout())};
  result.unreadable_bytes = for_each_object(state, population, [&](const Object& object) {
    if (with_subclasses ? object.type->extends(name) : object.type->name == name) {
      result.addresses.insert(object.address);
      ++result.count;
    }
  });
  return result;
}

}  // namespace heapreel::analysis
