#include "analysis/objects/value_view.h"

#include <unordered_set>
#include <utility>

#include "hotspot/objects/containers.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

using hotspot::ClassKind;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::Slot;
using hotspot::Value;
using Kind = ValueView::Kind;

constexpr size_t kMaxInnerString = 1000;

class Viewer {
 public:
  Viewer(const State& state, const ViewOptions& options) : reader_(state.objects()), options_(options) {}

  // Level by level, so that an object that is held twice is opened where it is nearest to the top.
  ValueView tree(Value value, const Slot* slot) {
    ValueView top = view(value, slot, 0);
    std::vector<ValueView*> waiting = {&top};
    for (uint64_t level = 1; level <= options_.depth; ++level) {
      for (ValueView* each : std::exchange(waiting, {})) {
        if (each->kind != Kind::kUnopened || !opened_.insert(each->address).second) continue;
        open(*each, level);
        for (ValueView& child : each->children) waiting.push_back(&child);
      }
    }
    return top;
  }

  // Leaves objects unopened.
  ValueView view(Value value, const Slot* slot, uint64_t level) const {
    if (!value.is_reference()) return {.kind = Kind::kPrimitive, .type = name_of(value.type), .primitive = value};
    const auto object = reader_.object_at(value.address());
    if (!object) {
      const bool declared = slot != nullptr && slot->field != nullptr;
      return {.kind = value.address() ? Kind::kBroken : Kind::kNull,
              .type = declared ? hotspot::signature_display_name(slot->field->signature) : "java.lang.Object",
              .address = value.address()};
    }
    ValueView result{.kind = Kind::kUnopened, .type = object->type->name, .address = object->address};
    if (!(options_.raw && level < options_.depth) && show_as_value(*object, level, result)) return result;
    if (const auto sequence = sequence_of(*object)) result.length = sequence->length;
    if (const auto map = map_of(*object)) result.length = map->size();
    return result;
  }

 private:
  std::optional<hotspot::Sequence> sequence_of(const Object& object) const {
    return !options_.raw || object.type->is_array() ? as_sequence(reader_, object) : std::nullopt;
  }

  std::optional<hotspot::MapReader> map_of(const Object& object) const {
    return options_.raw ? std::nullopt : hotspot::MapReader::of(reader_, object);
  }

  void open(ValueView& result, uint64_t level) {
    const auto object = reader_.object_at(result.address);
    if (!object) return;
    if (const auto sequence = sequence_of(*object)) return open_sequence(*sequence, level, result);
    if (const auto map = map_of(*object)) return open_map(*map, level, result);
    open_fields(*object, level, result);
  }

  ValueView view_slot(const Slot& slot, uint64_t level) const {
    const auto value = reader_.read(slot);
    return value ? view(*value, &slot, level) : ValueView{.kind = Kind::kUnknown, .type = name_of(slot.type)};
  }

  bool show_as_value(const Object& object, uint64_t level, ValueView& result) const {
    const auto name = reader_.enum_name(object);
    const size_t max_length = level == 0 ? SIZE_MAX - 1 : kMaxInnerString;
    const auto* mirrored = reader_.mirrored_class(object);
    if (const auto units = reader_.string_units(name.value_or(object), max_length + 1)) {
      result.kind = name ? Kind::kName : Kind::kString;
      result.truncated = units->size() > max_length;
      result.text = hotspot::utf8_from_utf16(std::u16string_view(*units).substr(0, max_length));
    } else if (const auto boxed = reader_.unbox(object)) {
      result.kind = Kind::kPrimitive;
      result.primitive = *boxed;
    } else if (mirrored != nullptr && (level > 0 || options_.depth == 0)) {
      result.kind = Kind::kName;
      result.text = "class " + mirrored->info->name;
    }
    return result.kind != Kind::kUnopened;
  }

  void open_sequence(const hotspot::Sequence& sequence, uint64_t level, ValueView& result) {
    result.kind = Kind::kSequence;
    result.truncated = sequence.length > options_.limit;
    for (uint32_t index = 0; index < std::min<uint64_t>(sequence.length, options_.limit); ++index) {
      result.children.push_back(view_slot(reader_.element(sequence.array, index), level));
    }
  }

  void open_map(const hotspot::MapReader& map, uint64_t level, ValueView& result) {
    result.kind = Kind::kMap;
    map.for_each([&](const hotspot::MapEntry& entry) {
      result.truncated = result.children.size() / 2 >= options_.limit;
      if (result.truncated) return false;
      result.children.push_back(view(Value::of(entry.key), nullptr, level));
      result.children.push_back(view_slot(entry.value, level));
      return true;
    });
  }

  void open_fields(const Object& object, uint64_t level, ValueView& result) {
    result.kind = Kind::kFields;
    const auto* mirrored = options_.raw ? nullptr : reader_.mirrored_class(object);
    if (mirrored != nullptr) result.text = "class " + mirrored->info->name;
    const auto& fields = mirrored != nullptr ? mirrored->info->static_fields : object.type->instance_fields;
    std::unordered_map<std::string_view, size_t> remaining;
    for (const FieldInfo* field : fields) ++remaining[field->name];
    for (const FieldInfo* field : fields) {
      std::string label = field->name;
      for (size_t hiding = --remaining[field->name]; hiding > 0; --hiding) label.insert(0, "super.");
      if (field->injected) continue;
      result.children.push_back(view_slot(hotspot::ObjectReader::slot_of(object.address, *field), level));
      result.children.back().label = std::move(label);
    }
  }

  const hotspot::ObjectReader& reader_;
  ViewOptions options_;
  std::unordered_set<Address> opened_;
};

}  // namespace

ValueView view_of(const State& state, Value value, const ViewOptions& options, const Slot* slot) {
  if (options.depth > ViewOptions::kMaxDepth) throw Error("cannot open objects more than 100 levels deep");
  return Viewer(state, options).tree(value, slot);
}

ValueView view_at(const State& state, const Path& path, const ViewOptions& options) {
  const Destination found = evaluate(state, path);
  // A bad pointer in a field is an answer, but one that was typed is a mistake.
  if (path.steps.empty()) require_object(state, path);
  return view_of(state, found.value, options, found.holder() != nullptr ? &found.holder()->slot : nullptr);
}

ValueView brief_view(const State& state, Value value) {
  return Viewer(state, {.depth = 0}).view(value, nullptr, 1);
}

}  // namespace heapreel::analysis
