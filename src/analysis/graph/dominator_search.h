#pragma once

#include "analysis/graph/dominators.h"

namespace heapreel::analysis {

// As dominators_of(), with no shortcut. Needs 20 bytes a node, and 8 for each edge that leads back.
DominatorTree search_dominators(Edges edges, const Progress& progress);

}  // namespace heapreel::analysis
