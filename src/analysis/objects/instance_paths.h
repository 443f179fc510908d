#pragma once

// Paths that start at each of a class's instances, as in `objects --where 'customer.age > 65' --fields id,total`.

#include "analysis/objects/instances.h"
#include "analysis/objects/value_pairs.h"

namespace heapreel::analysis {

class InstancePath {
 public:
  // Throws Error unless it starts with a field that the class or a subclass has.
  InstancePath(const Instances& instances, Path path);

  // Whether it does.
  static bool fits(const Instances& instances, const std::string& first_step);
  // Paths with commas between them. Throws Error.
  static std::vector<Path> parse_list(std::string_view text);

  const std::string& text() const { return path_.text; }
  // Nothing where it leads nowhere, as through a null. Throws Error for a name that no class has.
  std::optional<hotspot::Value> in(const hotspot::Object& object) const;

 private:
  const State& state_;
  Path path_;
  bool has_unknown_name_ = false;
};

// Drops the instances for which the comparison does not hold. Its right side may be another of their fields, or a
// path from a static field. Throws Error if it can never be made.
void keep_where(Instances& instances, const PathComparison& condition);

}  // namespace heapreel::analysis
