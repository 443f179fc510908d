#pragma once

#include "analysis/state/state.h"
#include "analysis/writes/logged_write.h"

namespace heapreel::analysis {

struct HeapDamage {
  enum class Kind : uint8_t { kHeader, kReference };
  struct Neighbour {
    Address address;
    std::string class_name;
  };

  Kind kind{};
  uint64_t epoch = 0;
  Address address;  // Of the header, or of the slot.
  std::string description;
  std::optional<Neighbour> previous;  // The object before the damaged one: the first suspect for an overrun.
  std::vector<LoggedWrite> stores;    // Those logged on the damaged page in that epoch.
};

// The lowest damage, without its stores. Only objects that are surely reachable count, since dead ones are broken in a
// healthy heap too.
std::optional<HeapDamage> check_heap(const State& state);

// The same in the first state that has any, with its stores.
std::optional<HeapDamage> check_heap(const std::shared_ptr<Timeline>& timeline, const Progress& progress);

}  // namespace heapreel::analysis
