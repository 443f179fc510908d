#pragma once

#include "analysis/identity/identity.h"
#include "hotspot/objects/containers.h"

namespace heapreel::analysis {

// An element or an entry of one container in two states. It is missing from at most one.
struct ElementPair {
  const hotspot::Element* before = nullptr;
  const hotspot::Element* after = nullptr;
  uint64_t position = 0;  // In the later state if it is there, else in the earlier.
};

// Pairs by position if the order counts. Otherwise by key, or a set's element: the same object, or else an equal one.
void pair_elements(const State& before, const State& after, const Identity& identity, const hotspot::Container& earlier,
                   const hotspot::Container& later, FunctionRef<void(const ElementPair&)> visit);

// For a string, a box, an enum constant, a class and the like: a text that is equal just if the values are.
std::optional<std::string> value_key(const hotspot::ObjectReader& reader, const hotspot::Object& object);

}  // namespace heapreel::analysis
