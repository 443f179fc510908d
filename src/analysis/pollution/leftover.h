#pragma once

#include "analysis/diff/field_change.h"

namespace heapreel::analysis {

// A difference in static state. Its owner and slot are those that hold the value, or that link a new entry in.
struct Leftover : FieldChange {
  enum class Kind : uint8_t { kChanged, kAdded, kRemoved };

  Kind kind{};
  uint64_t more = 0;  // Further differences below the same static field, which are not listed.
};

}  // namespace heapreel::analysis
