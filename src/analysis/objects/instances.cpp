#include "analysis/objects/instances.h"

#include "analysis/objects/subtypes.h"
#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {

void Instances::for_each(FunctionRef<void(const hotspot::Object&)> visit) const {
  addresses.for_each([&](Address address) {
    if (const auto object = state.objects().object_at(address)) visit(*object);
  });
}

void Instances::keep(FunctionRef<bool(const hotspot::Object&)> is_wanted) {
  is_filtered = count > 0 || is_filtered;
  ProgressMeter meter(state.progress(), "testing instances", count, 1 << 16);
  for_each([&](const hotspot::Object& object) {
    meter.advance(1);
    if (is_wanted(object)) return;
    addresses.erase(object.address);
    --count;
  });
}

void Instances::for_each_preview(uint64_t limit, FunctionRef<void(Address, const ValueView&)> visit) const {
  constexpr uint64_t kPreviewElements = 4;
  uint64_t passed = 0;
  addresses.for_each([&](Address address) {
    if (passed++ >= limit) return;
    const auto value = hotspot::Value::of(address);
    const ValueView brief = brief_view(state, value);
    visit(address, brief.kind == ValueView::Kind::kString ? brief : view_of(state, value, {.limit = kPreviewElements}));
  });
}

Instances instances_of(const State& state, const std::string& class_name, bool with_subclasses, Population population) {
  const Classes named = require_classes(state.classes(), class_name);
  const hotspot::ClassInfo& first = *named.front()->info;
  const std::unordered_set<Address> subtypes = subtypes_of(state, named);
  Instances result{state, hotspot::AddressBitmap(state.heap_layout())};
  for (const auto* type : named) result.types.push_back(type->info.get());
  if (with_subclasses || is_interface(first)) {
    const auto is_below = [&](const auto& type) { return type.name != first.name && subtypes.contains(type.klass); };
    for (const auto* type : state.classes().select(is_below)) result.types.push_back(type->info.get());
  }
  result.unreadable_bytes = for_each_object(state, population, [&](const hotspot::Object& object) {
    if (!subtypes.contains(object.type->klass)) return;
    if (with_subclasses || is_interface(first) || object.type->name == first.name) {
      result.addresses.insert(object.address);
      ++result.count;
    } else {
      ++result.left_in_subclasses;
    }
  });
  return result;
}

}  // namespace heapreel::analysis
