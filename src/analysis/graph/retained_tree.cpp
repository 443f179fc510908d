#include "analysis/graph/retained_tree.h"

#include "analysis/state/large_vector.h"

namespace heapreel::analysis {

uint64_t RetainedTree::retained_objects(NodeId node) const {
  enum Place : uint8_t { kUnknown, kInside, kOutside };
  auto places = large_vector(nodes(), kUnknown);
  places[kRootNode] = kOutside;
  places[node] = kInside;
  uint64_t count = 1;
  for (NodeId first = 1; first < nodes(); ++first) {
    NodeId known = first;
    while (places[known] == kUnknown) known = dominators[known];
    for (NodeId each = first; each != known; each = dominators[each]) {
      places[each] = places[known];
      count += places[known] == kInside ? 1 : 0;
    }
  }
  return count;
}

}  // namespace heapreel::analysis
