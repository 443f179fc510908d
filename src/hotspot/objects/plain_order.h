#pragma once

#include "hotspot/objects/plain_values.h"
#include "protocol/path_syntax.h"

namespace heapreel::hotspot {

// Orders a big number against a number, quoted or not, and a token against a string. Nothing for other pairs. Tokens
// that differ are unordered, but for dates and times that are local or in UTC. A number's `units`, if it has any, are
// the digits as typed.
std::optional<std::partial_ordering> compare_plain(const PlainValue& value, const protocol::Literal& literal);

}  // namespace heapreel::hotspot
