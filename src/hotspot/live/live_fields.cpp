#include "hotspot/live/live_fields.h"

#include <algorithm>

namespace heapreel::hotspot {

LiveFields::Slots LiveFields::slots(Address owner, uint64_t offset, Type type, Address declarer) const {
  return {owner, owner + offset, type, vm_.model.size_of(type), 1, declarer};
}

std::optional<LiveFields::Slots> LiveFields::instance_field(Address klass, Address object, format::Bytes name,
                                                            size_t hidden) const {
  const auto place = vm_.classes.find_field(klass, name, ClassReader::Scope::kInstance, hidden);
  return place ? std::optional(slots(object, place->offset, place->type, place->declarer)) : std::nullopt;
}

std::optional<LiveFields::Slots> LiveFields::field(Address object, format::Bytes name, size_t hidden) const {
  return instance_field(objects_.klass_of(object), object, name, hidden);
}

std::optional<LiveFields::Slots> LiveFields::field_of(format::Bytes class_name, Address object,
                                                      format::Bytes name) const {
  if (!object) return std::nullopt;
  return instance_field(vm_.classes.find_ancestor(objects_.klass_of(object), class_name), object, name, 0);
}

std::optional<LiveFields::Slots> LiveFields::static_field(Address klass, format::Bytes name) const {
  const auto place = vm_.classes.find_field(klass, name, ClassReader::Scope::kStatic, 0);
  const Address mirror = place ? vm_.classes.anchors(place->declarer).mirror : Address();
  if (!place || !vm_.heap.reserved().contains(mirror)) return std::nullopt;
  return slots(mirror, place->offset, place->type, place->declarer);
}

std::optional<LiveFields::Slots> LiveFields::elements(Address array) const {
  const Shape shape = objects_.shape_of(array ? objects_.klass_of(array) : Address());
  if (!shape.is_array()) return std::nullopt;
  Slots all = slots(array, shape.base_size, shape.element);
  all.count = vm_.model.measure(vm_.structs.memory(), array, shape).length;
  return all;
}

Value LiveFields::read(const std::optional<Slots>& slots) const {
  return slots ? vm_.model.read(vm_.structs.memory(), slots->first, slots->type).value_or(Value{}) : Value{};
}

std::optional<Value> LiveFields::unbox(Address object) const {
  for (const format::Bytes box : {"java/lang/Integer", "java/lang/Long", "java/lang/Boolean", "java/lang/Character",
                                  "java/lang/Byte", "java/lang/Short", "java/lang/Float", "java/lang/Double"}) {
    if (vm_.classes.is_named(objects_.klass_of(object), box)) return read(field(object, "value"));
  }
  return std::nullopt;
}

bool LiveFields::has_text(Address object, std::u16string_view text) const {
  const auto units = objects_.text_of(object);
  if (!units || units->length != text.size()) return false;
  for (size_t index = 0; index < text.size(); ++index) {
    char16_t unit = 0;
    if (!units->read(vm_.structs.memory(), index, {&unit, 1}) || unit != text[index]) return false;
  }
  return true;
}

format::WatchedValue LiveFields::describe(Value value, Scratch& scratch) const {
  format::WatchedValue described{.type = static_cast<uint8_t>(value.type), .bits = value.bits};
  const Address object = value.address();
  if (!value.is_reference() || !vm_.heap.reserved().contains(object)) return described;
  NameBuffer names(scratch.class_name);
  described.class_name = vm_.metadata.symbol(vm_.metadata.class_name(objects_.klass_of(object)), names);
  if (described.class_name.empty()) return described;

  if (const auto array = elements(object)) described.length = array->count;
  if (const auto boxed = unbox(object)) {
    described.boxed_type = static_cast<uint8_t>(boxed->type);
    described.boxed_bits = boxed->bits;
  }
  const Address name = enum_name(object);
  described.is_enum = static_cast<bool>(name);
  if (const auto text = objects_.text_of(name ? name : object)) {
    described.length = text->length;
    described.text = format::as_bytes(std::span(objects_.read(*text, scratch.text)));
  }
  return described;
}

}  // namespace heapreel::hotspot
