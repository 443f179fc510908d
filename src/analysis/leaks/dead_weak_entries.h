#pragma once

#include "analysis/graph/object_graph.h"

namespace heapreel::analysis {

// Unlinks the entries of weak maps whose keys nothing holds, as a collection and the map's next use would, and counts a
// table only for the share of its entries that stays. What only those entries held remains as nodes that nothing
// reaches.
void drop_dead_weak_entries(ObjectGraph& graph);

}  // namespace heapreel::analysis
