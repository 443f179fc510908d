#include "analysis/objects/scalar_objects.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

using format::ScalarObject;
using format::ScalarValue;

constexpr int kMaxScalarNesting = 3;

}  // namespace

ScalarObjects::ScalarObjects(const State& state) : state_(state) {
  format::for_each<ScalarObject>(state.root_records(), [&](const ScalarObject& object) {
    by_place_.emplace(std::tuple(object.thread, object.depth, object.id), object);
  });
}

ValueView ScalarObjects::view(const ScalarObject& object) {
  opened_ = {object.id};
  return view(object, 0);
}

ValueView ScalarObjects::view(const ScalarObject& object, int nesting) {
  const auto mirror = state_.objects().object_at(object.mirror);
  const auto* type = mirror ? state_.objects().mirrored_class(*mirror) : nullptr;
  if (type == nullptr) return {.kind = ValueView::Kind::kUnknown};
  const hotspot::ClassInfo& info = *type->info;
  std::vector<const hotspot::FieldInfo*> fields = info.instance_fields;
  std::sort(fields.begin(), fields.end(), [](auto* a, auto* b) { return a->offset < b->offset; });
  const size_t count = object.values.size() / sizeof(ScalarValue);

  ValueView result{.kind = info.is_array() ? ValueView::Kind::kSequence : ValueView::Kind::kFields, .type = info.name};
  if (info.is_array()) result.length = count;
  // Values that do not line up with the fields are better left out.
  const bool aligned = info.is_array() || count == fields.size();
  for (size_t index = 0; index < (info.is_array() ? count : fields.size()); ++index) {
    const ScalarValue value = aligned ? format::item_at<ScalarValue>(object.values, index) : ScalarValue{};
    result.children.push_back(view(object, value, info.is_array() ? info.element_type : fields[index]->type, nesting));
    if (!info.is_array()) result.children.back().label = fields[index]->name;
  }
  return result;
}

ValueView ScalarObjects::view(const ScalarObject& holder, ScalarValue value, hotspot::Type type, int nesting) {
  const bool reference = type == hotspot::Type::kReference;
  if (value.kind == (reference ? ScalarValue::Kind::kReference : ScalarValue::Kind::kBits)) {
    const uint32_t unused_bits = reference ? 0 : 64 - 8 * state_.objects().size_of(type);
    return brief_view(state_, {type, value.value << unused_bits >> unused_bits});
  }
  const ScalarObject* const inner = find(holder.thread, holder.depth, value.value);
  if (value.kind == ScalarValue::Kind::kScalarObject && inner != nullptr && nesting < kMaxScalarNesting) {
    if (opened_.insert(inner->id).second) return view(*inner, nesting + 1);
  }
  return {.kind = ValueView::Kind::kUnknown, .type = name_of(type)};
}

const ScalarObject* ScalarObjects::find(Address thread, int32_t depth, uint64_t id) const {
  const auto found = by_place_.find({thread, depth, static_cast<uint32_t>(id)});
  return found != by_place_.end() ? &found->second : nullptr;
}

}  // namespace heapreel::analysis
