#include "hotspot/objects/containers.h"

#include <algorithm>

namespace heapreel::hotspot {
namespace {

// The hashes that mark ConcurrentHashMap's special nodes.
constexpr int64_t kMoved = -1;
constexpr int64_t kTreeBin = -2;
constexpr int kMaxForwardings = 4;

// A field of the JDK's class, even if a subclass has one of the same name.
Value own_field(const ObjectReader& reader, const Object& object, std::string_view name) {
  for (const FieldInfo* field : object.type->instance_fields) {
    if (field->name == name) return reader.read(ObjectReader::slot_of(object.address, *field)).value_or(Value{});
  }
  return {};
}

std::optional<Object> own_array(const ObjectReader& reader, const Object& object, std::string_view name) {
  const auto array = reader.object_at(own_field(reader, object, name).address());
  return array && array->type->element_type == Type::kReference ? array : std::nullopt;
}

std::optional<Object> element_of(const ObjectReader& reader, const Object& array, uint32_t index) {
  if (index >= array.length) return std::nullopt;
  return reader.object_at(reader.read(reader.element(array, index)).value_or(Value{}).address());
}

}  // namespace

std::optional<Sequence> as_sequence(const ObjectReader& reader, const Object& object) {
  if (object.type->is_array()) return Sequence{object, object.length};
  if (!object.type->extends("java.util.ArrayList")) return std::nullopt;
  const auto array = own_array(reader, object, "elementData");
  const int64_t size = own_field(reader, object, "size").integer();
  // A list that a race has broken is more use as its fields.
  if (!array || size < 0 || size > array->length) return std::nullopt;
  return Sequence{*array, static_cast<uint32_t>(size)};
}

std::optional<MapReader> MapReader::of(const ObjectReader& reader, const Object& object) {
  const bool concurrent = object.type->extends("java.util.concurrent.ConcurrentHashMap");
  if (!concurrent && !object.type->extends("java.util.HashMap")) return std::nullopt;
  return MapReader(reader, object, concurrent);
}

uint64_t MapReader::size() const {
  uint64_t size = own_field(reader_, map_, concurrent_ ? "baseCount" : "size").integer();
  const auto cells = concurrent_ ? own_array(reader_, map_, "counterCells") : std::nullopt;
  for (uint32_t index = 0; cells && index < cells->length; ++index) {
    if (const auto cell = element_of(reader_, *cells, index)) size += reader_.integer_field(*cell, "value");
  }
  return std::max<int64_t>(static_cast<int64_t>(size), 0);
}

bool MapReader::visit_chain(std::optional<Object> node, std::string_view link, Visitor visit) const {
  // Brent's cycle check: a map that threads shared without a lock can have a loop.
  Address landmark;
  for (uint64_t steps = 1; node && node->address != landmark; ++steps, node = reader_.object_field(*node, link)) {
    if (std::has_single_bit(steps)) landmark = node->address;
    const FieldInfo* value = node->type->instance_field(concurrent_ ? "val" : "value");
    if (value == nullptr) break;
    const Address key = own_field(reader_, *node, "key").address();
    if (!visit({*node, key, ObjectReader::slot_of(node->address, *value)})) return false;
  }
  return true;
}

bool MapReader::visit_bucket(const Object& table, uint32_t index, int forwardings, Visitor visit) const {
  const auto head = element_of(reader_, table, index);
  const int64_t hash = head && concurrent_ ? reader_.integer_field(*head, "hash") : 0;
  if (hash >= 0) return visit_chain(head, "next", visit);
  if (hash == kTreeBin) return visit_chain(reader_.object_field(*head, "first"), "next", visit);
  const auto larger = hash == kMoved ? own_array(reader_, *head, "nextTable") : std::nullopt;
  if (!larger || forwardings == kMaxForwardings) return true;
  return visit_bucket(*larger, index, forwardings + 1, visit) &&
         visit_bucket(*larger, index + table.length, forwardings + 1, visit);
}

void MapReader::for_each(Visitor visit) const {
  if (map_.type->extends("java.util.LinkedHashMap")) {
    visit_chain(reader_.object_at(own_field(reader_, map_, "head").address()), "after", visit);
    return;
  }
  const auto table = own_array(reader_, map_, "table");
  for (uint32_t index = 0; table && index < table->length; ++index) {
    if (!visit_bucket(*table, index, 0, visit)) return;
  }
}

void MapReader::for_each_near(int32_t hash_code, Visitor visit) const {
  const auto hash = static_cast<uint32_t>(hash_code);
  if (const auto table = own_array(reader_, map_, "table")) {
    visit_bucket(*table, (hash ^ hash >> 16) & (table->length - 1), 0, visit);
  }
}

}  // namespace heapreel::hotspot
