#pragma once

#include "analysis/objects/path.h"

namespace heapreel::analysis {

// A field of every instance of a class and its subclasses, in any loader.
struct InstanceField {
  std::string class_name;  // In full. It may inherit the field.
  std::string name;

  std::string text() const { return class_name + "." + name; }
  // Null unless the instances of `type` are among those meant.
  const hotspot::FieldInfo* in(const hotspot::ClassInfo& type) const;
};

// What a path such as Order.total names, going by the classes of all states. Nothing if it is an ordinary path. Throws
// Error if the class is ambiguous, or has no such field of either kind.
std::optional<InstanceField> find_instance_field(const State& anchor, const Path& path);

}  // namespace heapreel::analysis
