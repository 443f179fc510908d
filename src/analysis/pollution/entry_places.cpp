#include "analysis/pollution/entry_places.h"

#include <fmt/format.h>

#include "analysis/objects/value_view.h"

namespace heapreel::analysis {

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char each : text) {
    if (each == '"' || each == '\\') literal += '\\';
    literal += each >= 0 && each < ' ' ? fmt::format("\\u{:04x}", static_cast<int>(each)) : std::string(1, each);
  }
  return literal + '"';
}

std::string key_literal(const State& state, hotspot::Value key) {
  const auto object = state.objects().object_at(key.address());
  if (!object) return "null";
  const ValueView view = brief_view(state, key);
  if (object->type->kind == hotspot::ClassKind::kString && !view.truncated) return string_literal(view.text);
  if (object->type->kind == hotspot::ClassKind::kEnum) return view.text;
  if (object->type->kind != hotspot::ClassKind::kBox || view.primitive.is_floating()) return to_string(key.address());
  if (view.primitive.type == hotspot::Type::kBoolean) return view.primitive.bits != 0 ? "true" : "false";
  if (view.primitive.type == hotspot::Type::kChar) return fmt::format("'\\u{:04x}'", view.primitive.bits);
  return std::to_string(view.primitive.integer());
}

EntryLinks::EntryLinks(const hotspot::ObjectReader& reader, const hotspot::Object& object,
                       const hotspot::Container& container) {
  constexpr int kMostWrappers = 4;
  const auto note = [&](const hotspot::Object& owner, const hotspot::Reference& reference) {
    links_.try_emplace(reference.target, owner.address, reference.slot.address);
  };
  // A hash table's buckets come first, as other links to a node are moved for reasons of their own.
  std::optional<hotspot::Object> inner = object;
  for (int wrappers = 0; inner && wrappers < kMostWrappers; ++wrappers) {
    if (const auto table = reader.object_field(*inner, "table"))
      reader.for_each_reference(*table, [&](const hotspot::Reference& bucket) { note(*table, bucket); });
    const auto map = reader.object_field(*inner, "map");
    inner = map ? map : reader.object_field(*inner, "m");
  }
  if (links_.empty()) return;
  container.for_each([&](const hotspot::Element& element) {
    reader.for_each_reference(element.owner, [&](const hotspot::Reference& reference) {
      if (reference.slot.field != nullptr && reference.slot.field->name == "next") note(element.owner, reference);
    });
    return true;
  });
}

std::pair<Address, Address> EntryLinks::link_to(Address node) const {
  const auto found = links_.find(node);
  return found != links_.end() ? found->second : std::pair<Address, Address>();
}

}  // namespace heapreel::analysis
