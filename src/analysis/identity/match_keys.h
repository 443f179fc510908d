#pragma once

// What objects are known by in another state, when nothing is known about moves.

#include "analysis/identity/tiling.h"

namespace heapreel::analysis {

// Objects by a key.
using Keyed = std::vector<std::pair<uint64_t, Address>>;

// Pairs objects up where each side has just one with that key.
std::vector<AddressPair> join(Keyed before, Keyed after);

// What an object holds, leaving out all that a move changes.
struct Content {
  uint64_t fixed = 0;  // Class, length and final fields: an object never differs from itself in these.
  uint64_t whole = 0;
};

// `may_be_value` gives false for objects that are known to be no string or box, which spares reading them.
Content content_of(const hotspot::ObjectReader& reader, const hotspot::Object& object,
                   FunctionRef<bool(Address)> may_be_value);

// The key, if the object is an entry of a map that placed it by that key's identity hash. Else null.
Address identity_key_of(const hotspot::ObjectReader& reader, const hotspot::Object& entry);

// A class's name, and a number that tells it from others of that name.
uint64_t class_key(const hotspot::ClassInfo& type, uint64_t detail);

// The reachable objects that have one. A hash means something only within one process.
Keyed objects_by_identity_hash(const State& state);

// Ids go by the order in which threads are made, so between processes only a name is of use.
enum class ThreadKey : uint8_t { kId, kName };

Keyed threads_by(const State& state, ThreadKey key);
// By thread, frame counted from the outermost, and local variable.
Keyed locals_by_place(const State& state, ThreadKey key);

}  // namespace heapreel::analysis
