#include "hotspot/objects/plain_values.h"

#include "hotspot/objects/java_text.h"
#include "hotspot/objects/known_classes.h"

namespace heapreel::hotspot {

std::optional<Held> unwrap(const ObjectReader& reader, const Object& holder) {
  const Recognition& recognized = recognize(reader, *holder.type);
  const KnownClass* known = recognized.known;
  if (known == nullptr || known->parts.held == nullptr || !recognized.own_fields.empty()) return std::nullopt;
  const JdkObject object(reader, holder);
  const auto slot = object.slot("value");
  if (slot && !reader.read(*slot)) return std::nullopt;
  return Held{known->parts.held(object), slot, known->parts.is_mutable};
}

bool can_change_in_place(const ObjectReader& reader, Address address) {
  const auto object = reader.object_at(address);
  const KnownClass* known = object ? recognize(reader, *object->type).known : nullptr;
  return known != nullptr && known->parts.is_mutable;
}

std::optional<std::u16string> builder_units(const ObjectReader& reader, const Object& builder, size_t max_length) {
  const KnownClass* known = recognize(reader, *builder.type).known;
  if (known == nullptr || known->form != KnownClass::Form::kText) return std::nullopt;
  const JdkObject object(reader, builder);
  const Object array = object.field("value").object();
  const auto text = array.type != nullptr
                        ? Text::of(array.address, array.type->shape(), array.length, object.integer("coder") != 0)
                        : std::nullopt;
  const int64_t count = object.integer("count");
  if (!text || count < 0 || count > text->length) return std::nullopt;
  return reader.units_of(*text, std::min<size_t>(count, max_length));
}

std::optional<PlainValue> plain_value(const ObjectReader& reader, const Object& object, size_t max_length) {
  const Recognition& recognized = recognize(reader, *object.type);
  const KnownClass* known = recognized.known;
  if (known == nullptr || recognized.is_subclass) return std::nullopt;
  if (const auto units = builder_units(reader, object, std::max(max_length, max_length + 1))) {
    return PlainValue{PlainValue::Form::kText, utf8_from_utf16(std::u16string_view(*units).substr(0, max_length)),
                      units->size() > max_length, known->parts.is_mutable};
  }
  auto text = known->parts.text != nullptr ? known->parts.text({reader, object}) : std::nullopt;
  if (!text) return std::nullopt;
  return PlainValue{known->form == KnownClass::Form::kNumber ? PlainValue::Form::kNumber : PlainValue::Form::kToken,
                    std::move(*text), false, known->parts.is_mutable};
}

}  // namespace heapreel::hotspot
