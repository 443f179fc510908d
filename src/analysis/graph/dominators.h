#pragma once

#include "analysis/graph/dominator_search.h"

namespace heapreel::analysis {

// Takes the edges so as to free them early. Needs 9 bytes a node, and up to 24 more for one that leads to a shared one.
DominatorTree dominators_of(Edges edges, const Progress& progress = {});

}  // namespace heapreel::analysis
