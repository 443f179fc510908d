#pragma once

#include "analysis/graph/address_index.h"

namespace heapreel::analysis {

// The dominator tree of a state's strongly reachable objects, under kRootNode. Takes 16 bytes an object.
struct RetainedTree {
  AddressIndex index;
  std::vector<NodeId> dominators;  // The root's is kNoNode.
  std::vector<uint64_t> retained_bytes;
  std::vector<NodeId> holders;  // As nearest_holders() gives them.

  size_t nodes() const { return dominators.size(); }
};

}  // namespace heapreel::analysis
