#pragma once

// What an ObjectReader remembers of the JDK's classes, so that names are compared once a class and not once an object.

#include <array>
#include <map>

#include "hotspot/objects/class_table.h"

namespace heapreel::hotspot {

struct KnownClass;

struct Recognition {
  const KnownClass* known = nullptr;  // The row of the class, or of its nearest superclass that has one.
  bool is_subclass = false;
  std::span<const FieldInfo* const> own_fields;  // Those that subclasses add.
};

struct JdkMemo {
  struct Field {
    const ClassInfo* type = nullptr;
    const char* name = nullptr;
    const FieldInfo* found = nullptr;
  };

  std::unordered_map<const ClassInfo*, Recognition> classes;
  std::array<Field, 256> fields{};
  std::map<std::pair<const char*, const char*>, std::optional<Value>> statics;
};

}  // namespace heapreel::hotspot
