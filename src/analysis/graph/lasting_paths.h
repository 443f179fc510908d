#pragma once

#include <unordered_set>

#include "analysis/graph/static_paths.h"
#include "analysis/identity/identity.h"

namespace heapreel::analysis {

// A path from a static field to an object, along which a watch would see the stores to that object.
struct LastingPath {
  enum class End : uint8_t {
    kObject,
    kListElements,  // The steps end at a list, and the object is its array.
    kMapEntry,      // The steps end at a value, and the object is its entry.
  };

  std::string class_name;
  std::string steps;  // As in ".USERS[3].name".
  End end = End::kObject;

  // The PATH to one of the object's slots. Empty if there is none, as for the links between a map's entries.
  std::string to_slot(const State& state, const OwnedSlot& slot) const;
};

// A state from before the changes, and the identity from it to the state that shows them.
struct EarlierState {
  const State& state;
  const Identity& identity;
};

// A path for each of the objects that has one, by its address. A path never goes through what holds only while a thread
// waits, and it led to the object in `earlier` too, if the object was there. Of such paths it is one that also holds in
// the states nearby, if there is any, and then the one with the fewest links that can change.
std::unordered_map<Address, LastingPath> find_lasting_paths(const State& state, std::unordered_set<Address> objects,
                                                            const std::optional<EarlierState>& earlier);

}  // namespace heapreel::analysis
