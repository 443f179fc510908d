#pragma once

#include "analysis/graph/object_graph.h"

namespace heapreel::analysis {

// The classes from whose static fields paths start.
struct HolderStarts {
  struct Class {
    NodeId mirror;
    SlotCode first_static;
  };
  std::vector<Class> of_program;
  std::vector<Class> of_jdk;
};

HolderStarts holder_starts(const ObjectGraph& graph);

// For each object, the one before it on a shortest way from the program's static fields, else from the JDK's, else from
// any root. kRootNode for a class, and where such a way starts. Reads only the graph's edges and slots.
std::vector<NodeId> nearest_holders(const ObjectGraph& graph, const HolderStarts& starts);

}  // namespace heapreel::analysis
