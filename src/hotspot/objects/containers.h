#pragma once

// ArrayList, HashMap, LinkedHashMap and ConcurrentHashMap, and their subclasses, seen as their contents.

#include "hotspot/objects/object_reader.h"

namespace heapreel::hotspot {

// An array or an ArrayList: the first `length` elements of `array`.
struct Sequence {
  Object array;
  uint32_t length = 0;
};

std::optional<Sequence> as_sequence(const ObjectReader& reader, const Object& object);

struct MapEntry {
  Object node;
  Address key;
  Slot value;
};

class MapReader {
 public:
  // Return false to stop.
  using Visitor = FunctionRef<bool(const MapEntry&)>;

  static std::optional<MapReader> of(const ObjectReader& reader, const Object& object);

  uint64_t size() const;
  // In the order of the map's own iterator.
  void for_each(Visitor visit) const;
  // The entries in the bucket for a key's hashCode().
  void for_each_near(int32_t hash_code, Visitor visit) const;

 private:
  MapReader(const ObjectReader& reader, const Object& map, bool concurrent)
      : reader_(reader), map_(map), concurrent_(concurrent) {}

  bool visit_chain(std::optional<Object> node, std::string_view link, Visitor visit) const;
  bool visit_bucket(const Object& table, uint32_t index, int forwardings, Visitor visit) const;

  const ObjectReader& reader_;
  Object map_;
  bool concurrent_;
};

}  // namespace heapreel::hotspot
