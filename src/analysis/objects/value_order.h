#pragma once

// How a value compares with the literal of a comparison or a key. Nothing if they are of different kinds.

#include "hotspot/literal_order.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::analysis {

// Which objects stand for what they hold.
enum class Contents : uint8_t {
  kSimple,  // Boxes, strings and enum constants, as for the recorder.
  kFixed,   // Also those that never change, such as a BigDecimal or an Optional.
  kAll,     // Also atomics, builders and a Date.
};

// Null is always compared with the reference itself.
std::optional<std::partial_ordering> compare(const hotspot::ObjectReader& reader, hotspot::Value value,
                                             const protocol::Literal& literal, Contents contents = Contents::kAll);
using hotspot::compare_primitive;

// As Comparison::parse, but a number keeps all its digits, for a BigDecimal.
protocol::Comparison parse_comparison(std::string_view text);

}  // namespace heapreel::analysis
