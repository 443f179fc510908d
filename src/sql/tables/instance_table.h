#pragma once

#include "analysis/objects/names.h"
#include "sql/tables/table.h"

namespace heapreel::sql {

// The table of a class, with a column for each field that one of `namesakes` has: that class in each loader. As in
// `objects`, an interface has the rows of what implements it.
std::unique_ptr<Table> instance_table(Heap& heap, const analysis::Classes& namesakes, bool with_subclasses);

}  // namespace heapreel::sql
