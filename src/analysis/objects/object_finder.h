#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// Finds the object that covers an address, dead or alive. Only a walk from the start of the space can tell, so it
// remembers where objects start along the way.
class ObjectFinder {
 public:
  // Borrows the state.
  explicit ObjectFinder(const State& state) : state_(state) {}

  std::optional<hotspot::Object> covering(Address address);

  // Takes over what the finder of the epoch before learnt about an old generation that is still as it was.
  void inherit(const ObjectFinder& earlier);

 private:
  std::optional<hotspot::Object> search(const format::Space& space, Address address,
                                        const hotspot::AddressBitmap* known_starts);

  const State& state_;
  std::unordered_map<Address, std::vector<Address>> landmarks_;  // By the start of the space; in order.
};

}  // namespace heapreel::analysis
