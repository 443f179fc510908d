#pragma once

// Java's values as SQL's. Strings, boxes, enums and the like are what they hold, and other objects their addresses.

#include "analysis/objects/value_view.h"
#include "sql/tables/cell.h"
#include "sql/tables/heap.h"

namespace heapreel::sql {

Cell cell_of(Heap& heap, const hotspot::ObjectReader& reader, hotspot::Value value);
// For a value whose bytes may be missing.
Cell cell_of(Heap& heap, const hotspot::ObjectReader& reader, const std::optional<hotspot::Value>& value);
Cell cell_of(Heap& heap, const analysis::ValueView& view);

// Whether a field of that type holds only what SQL sees as addresses or as enums' names, and so no string or number.
bool holds_only_addresses(const analysis::State& state, const hotspot::FieldInfo& field);

}  // namespace heapreel::sql
