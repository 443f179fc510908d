#pragma once

#include "hotspot/objects/address_bitmap.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::hotspot {

// Bytes that a walk could not read as objects. A healthy heap has some: dead objects of unloaded classes, and blocks
// that were handed to a thread but not yet initialised.
struct Skipped {
  AddressRange range;
  Address previous;  // The object that ends where the range begins, or null.
};

// Visits a space's objects in address order, with the dead ones and fillers that the state holds, until `visit` returns
// false. After bytes that are no object it resumes at the next of `known_starts`, if given, or after the next gap.
std::vector<Skipped> walk_space(const ObjectReader& reader, const format::Space& space,
                                const AddressBitmap* known_starts, FunctionRef<bool(const Object&)> visit);

// The same for every space.
std::vector<Skipped> walk_heap(const ObjectReader& reader, const AddressBitmap* known_starts,
                               FunctionRef<void(const Object&)> visit);

}  // namespace heapreel::hotspot
