#include "analysis/objects/value_view.h"

#include <unordered_set>
#include <utility>

#include "analysis/objects/thread_locals.h"
#include "hotspot/objects/containers.h"
#include "hotspot/objects/java_text.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

using hotspot::ClassKind;
using hotspot::Container;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::Slot;
using hotspot::Value;
using Kind = ValueView::Kind;

constexpr size_t kMaxInnerString = 1000;
// How far past the last element shown a container is read, to tell whether it is whole.
constexpr uint64_t kElementsChecked = 10'000;

class Viewer {
 public:
  Viewer(const State& state, const ViewOptions& options) : state_(state), reader_(state.objects()), options_(options) {}

  // Level by level, so that an object that is held twice is opened where it is nearest to the top.
  ValueView tree(Value value, const Slot* slot) {
    ValueView top = view(value, slot, 0);
    std::vector<ValueView*> waiting = {&top};
    for (uint64_t level = 1; level <= options_.depth; ++level) {
      for (ValueView* each : std::exchange(waiting, {})) {
        while (each->kind == Kind::kHolder && !each->children.empty()) each = &each->children.front();
        if (each->kind != Kind::kUnopened || !opened_.insert(each->address).second) continue;
        open(*each, level);
        for (ValueView& child : each->children) waiting.push_back(&child);
        for (ValueView& child : each->own_fields) waiting.push_back(&child);
      }
    }
    return top;
  }

  // Leaves objects unopened.
  ValueView view(Value value, const Slot* slot, uint64_t level, int holders = 0) const {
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
    if (!options_.raw && (show_as_plain(*object, level, result) || show_as_held(*object, level, holders, result))) {
      return result;
    }
    if (const auto container = container_of(*object)) result.length = container->size();
    return result;
  }

 private:
  static size_t max_text_length(uint64_t level) { return level == 0 ? SIZE_MAX - 1 : kMaxInnerString; }

  static ValueView placed(ValueView child, Address owner, const std::optional<Slot>& slot) {
    if (slot) {
      child.slot_owner = owner;
      child.slot_address = slot->address;
    }
    return child;
  }

  std::optional<Container> container_of(const Object& object) const {
    return !options_.raw || object.type->is_array() ? Container::of(reader_, object) : std::nullopt;
  }

  void open(ValueView& result, uint64_t level) {
    const auto object = reader_.object_at(result.address);
    if (!object) return;
    if (const auto container = container_of(*object)) return open_container(*container, level, result);
    if (!options_.raw && is_thread_local(reader_, *object)) return open_thread_local(*object, level, result);
    open_fields(*object, level, result);
  }

  ValueView view_slot(Address owner, const Slot& slot, uint64_t level) const {
    const auto value = reader_.read(slot);
    return placed(value ? view(*value, &slot, level) : ValueView{.kind = Kind::kUnknown, .type = name_of(slot.type)},
                  owner, slot);
  }

  bool show_as_value(const Object& object, uint64_t level, ValueView& result) const {
    const auto name = reader_.enum_name(object);
    const size_t max_length = max_text_length(level);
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

  bool show_as_plain(const Object& object, uint64_t level, ValueView& result) const {
    auto plain = plain_value(reader_, object, max_text_length(level));
    if (!plain) return false;
    result.kind = plain->form == hotspot::PlainValue::Form::kText ? Kind::kString : Kind::kName;
    result.text = std::move(plain->text);
    result.truncated = plain->is_cut;
    result.is_mutable = plain->is_mutable;
    return true;
  }

  bool show_as_held(const Object& object, uint64_t level, int holders, ValueView& result) const {
    const auto held = holders < hotspot::kMaxHolderNesting ? unwrap(reader_, object) : std::nullopt;
    if (!held) return false;
    result.kind = Kind::kHolder;
    result.is_mutable = held->is_mutable;
    if (!held->value) return true;
    if (held->value->is_reference()) {
      result.children.push_back(placed(view(*held->value, nullptr, level, holders + 1), object.address, held->slot));
    } else {
      result.kind = Kind::kPrimitive;
      result.primitive = *held->value;
    }
    return true;
  }

  void add_own_field(const Slot& slot, uint64_t level, ValueView& result) const {
    for (ValueView& earlier : result.own_fields) {
      if (earlier.label == slot.field->name || earlier.label.ends_with("." + slot.field->name)) {
        earlier.label.insert(0, "super.");
      }
    }
    result.own_fields.push_back(view_slot(result.address, slot, level));
    result.own_fields.back().label = slot.field->name;
  }

  void open_container(const Container& container, uint64_t level, ValueView& result) {
    const bool is_map = container.kind() == Container::Kind::kMap;
    result.kind = is_map ? Kind::kMap : Kind::kSequence;
    result.start = level == 1 ? options_.start : 0;
    // An array's size is checked without reading it.
    const uint64_t to_check = container.as_sequence() ? 0 : kElementsChecked;
    uint64_t seen = 0;
    const auto show = [&](const hotspot::Element& element) {
      result.truncated = seen++ >= options_.limit;
      if (result.truncated) return seen - options_.limit <= to_check;
      const Address owner = element.owner.address;
      if (is_map) result.children.push_back(placed(view(element.key, nullptr, level), owner, element.key_slot));
      result.children.push_back(element.is_missing && element.slot
                                    ? view_slot(owner, *element.slot, level)
                                    : placed(view(element.value, nullptr, level), owner, element.slot));
      return true;
    };
    result.mid_change = container.for_each(show, result.start) == Container::Condition::kMidChange;
    for (const Slot& slot : container.own_slots()) add_own_field(slot, level, result);
  }

  void open_thread_local(const Object& object, uint64_t level, ValueView& result) {
    result.kind = Kind::kMap;
    result.start = level == 1 ? options_.start : 0;
    uint64_t count = 0;
    for_each_thread_value(state_, object, [&](Address thread, Value value, const Object& entry, const Slot& slot) {
      if (count++ < result.start) return;
      result.truncated = result.children.size() / 2 >= options_.limit;
      if (result.truncated) return;
      result.children.push_back(
          {.kind = Kind::kString, .type = "java.lang.String", .text = thread_name(state_, thread)});
      result.children.push_back(placed(view(value, &slot, level), entry.address, slot));
    });
    result.length = count;
    for (const FieldInfo* field : recognize(reader_, *object.type).own_fields) {
      add_own_field(hotspot::ObjectReader::slot_of(object.address, *field), level, result);
    }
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
      result.children.push_back(
          view_slot(object.address, hotspot::ObjectReader::slot_of(object.address, *field), level));
      result.children.back().label = std::move(label);
    }
  }

  const State& state_;
  const hotspot::ObjectReader& reader_;
  ViewOptions options_;
  std::unordered_set<Address> opened_;
};

}  // namespace

ValueView view_of(const State& state, Value value, const ViewOptions& options, const Slot* slot) {
  if (options.depth > ViewOptions::kMaxDepth) throw Error("cannot open objects more than 100 levels deep");
  return Viewer(state, options).tree(value, slot);
}

ValueView brief_view(const State& state, Value value) {
  return Viewer(state, {.depth = 0}).view(value, nullptr, 1);
}

}  // namespace heapreel::analysis
