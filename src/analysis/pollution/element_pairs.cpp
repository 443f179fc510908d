#include "analysis/pollution/element_pairs.h"

#include "base/hash.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

using hotspot::Container;

std::vector<hotspot::Element> elements_of(const Container& container) {
  std::vector<hotspot::Element> elements;
  container.for_each([&](const hotspot::Element& element) {
    elements.push_back(element);
    return true;
  });
  return elements;
}

// Equal for equal keys. It goes only a little way down, so that others may share it too.
uint64_t likeness_of(const hotspot::ObjectReader& reader, hotspot::Value value, int levels) {
  constexpr size_t kMostParts = 16;
  const auto object = value.is_reference() ? reader.object_at(value.address()) : std::nullopt;
  if (!object) return value.bits;
  if (const auto key = value_key(reader, *object)) return hash(*key);
  uint64_t likeness = hash(object->type->name);
  if (levels == 0) return likeness;
  size_t parts = 0;
  if (const auto container = Container::of(reader, *object)) {
    if (!container->is_ordered()) return likeness + container->size();
    container->for_each([&](const hotspot::Element& element) {
      likeness = likeness * 31 + likeness_of(reader, element.value, levels - 1);
      return ++parts < kMostParts;
    });
    return likeness;
  }
  for (const hotspot::FieldInfo* field : object->type->instance_fields) {
    // The others may be caches.
    if (!field->is_final() || ++parts > kMostParts) continue;
    const auto held = reader.read(hotspot::ObjectReader::slot_of(object->address, *field));
    likeness = likeness * 31 + likeness_of(reader, held.value_or(hotspot::Value{}), levels - 1);
  }
  return likeness;
}

}  // namespace

std::optional<std::string> value_key(const hotspot::ObjectReader& reader, const hotspot::Object& object) {
  const std::string& type = object.type->name;
  const auto name = reader.enum_name(object);
  if (const auto units = reader.string_units(name.value_or(object)))
    return type + ' ' + std::string(format::as_bytes(std::span(*units)));
  if (const auto boxed = reader.unbox(object)) return type + ' ' + std::to_string(boxed->bits);
  if (const auto* const mirrored = reader.mirrored_class(object)) return type + ' ' + to_string(mirrored->info->klass);
  if (const auto plain = plain_value(reader, object)) return type + ' ' + plain->text;
  return std::nullopt;
}

void pair_elements(const State& before, const State& after, const Identity& identity, const Container& earlier,
                   const Container& later, FunctionRef<void(const ElementPair&)> visit) {
  const std::vector<hotspot::Element> old = elements_of(earlier);
  const std::vector<hotspot::Element> now = elements_of(later);
  std::vector<const hotspot::Element*> partners(now.size());
  std::vector<bool> is_paired(old.size());
  const auto key_of = [&](const hotspot::Element& each) {
    return later.kind() == Container::Kind::kMap ? each.key : each.value;
  };
  // Among several with one number, the first goes with the first.
  const auto pair_by = [&](const auto& number_before, const auto& number_after) {
    std::multimap<uint64_t, size_t> waiting;
    for (size_t index = 0; index < old.size(); ++index) {
      if (!is_paired[index]) waiting.emplace(number_before(key_of(old[index])), index);
    }
    for (size_t index = 0; index < now.size() && !waiting.empty(); ++index) {
      if (partners[index] != nullptr) continue;
      const uint64_t number = number_after(key_of(now[index]));
      const auto found = waiting.lower_bound(number);
      if (found == waiting.end() || found->first != number) continue;
      partners[index] = &old[found->second];
      is_paired[found->second] = true;
      waiting.erase(found);
    }
  };
  const auto place_after = [&](hotspot::Value key) {
    if (!key.is_reference() || !key.address()) return key.bits;
    const Whereabouts place = identity.recorded_after(key.address());
    return place.known() ? place.address.value : UINT64_MAX;
  };

  for (size_t index = 0; index < std::min(old.size(), now.size()); ++index) {
    is_paired[index] = later.is_ordered() || place_after(key_of(old[index])) == key_of(now[index]).bits;
    if (is_paired[index]) partners[index] = &old[index];
  }
  if (!later.is_ordered()) {
    constexpr int kLevels = 3;
    pair_by(place_after, [](hotspot::Value key) { return key.bits; });
    pair_by([&](hotspot::Value key) { return likeness_of(before.objects(), key, kLevels); },
            [&](hotspot::Value key) { return likeness_of(after.objects(), key, kLevels); });
  }
  for (size_t index = 0; index < now.size(); ++index) visit({partners[index], &now[index], index});
  for (size_t index = 0; index < old.size(); ++index) {
    if (!is_paired[index]) visit({&old[index], nullptr, index});
  }
}

}  // namespace heapreel::analysis
