#pragma once

#include "analysis/objects/population.h"
#include "analysis/objects/value_view.h"

namespace heapreel::analysis {

// The objects of one class. There may be too many to copy out, so they are read from the state as they are visited.
struct Instances {
  const State& state;
  hotspot::AddressBitmap addresses;
  uint64_t count = 0;
  uint64_t left_in_subclasses = 0;  // Instances of subclasses, if those were not asked for.
  uint64_t unreadable_bytes = 0;
  std::vector<const hotspot::ClassInfo*> types;  // The class that was named, and then the others that were asked for.
  bool is_filtered = false;

  // In address order.
  void for_each(FunctionRef<void(const hotspot::Object&)> visit) const;
  void keep(FunctionRef<bool(const hotspot::Object&)> is_wanted);
  // The first `limit` of them, each opened just enough to tell it from the others.
  void for_each_preview(uint64_t limit, FunctionRef<void(Address, const ValueView&)> visit) const;
};

// Throws Error unless `class_name` names one class, in any number of loaders. An interface stands for the classes
// that implement it.
Instances instances_of(const State& state, const std::string& class_name, bool with_subclasses, Population population);

}  // namespace heapreel::analysis
