#pragma once

// How a value compares with the literal of a comparison. Nothing if the two cannot be compared. Safe in the handler.

#include <compare>

#include "format/watch_records.h"
#include "hotspot/value.h"
#include "protocol/path_syntax.h"

namespace heapreel::hotspot {

std::optional<std::partial_ordering> compare_primitive(Value value, const protocol::Literal& literal);
// Nothing, too, where too little of a text was noted to tell.
std::optional<std::partial_ordering> compare_noted(const format::WatchedValue& value, const protocol::Literal& literal);

}  // namespace heapreel::hotspot
