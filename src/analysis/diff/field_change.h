#pragma once

#include "analysis/graph/rerun.h"
#include "analysis/identity/identity.h"
#include "analysis/objects/value_view.h"
#include "analysis/writes/attribution.h"

namespace heapreel::analysis {

// A field or an element that differs between two states.
struct FieldChange {
  std::string path;        // In the later state, as are the owner and the slot.
  std::string class_name;  // The owner's; for a static field, the one that declares it.
  Address owner;
  Address slot;
  bool in_program = false;
  ValueView before;  // Both are brief.
  ValueView after;
  Evidence evidence{};            // For the owner being one object.
  std::optional<uint64_t> epoch;  // Of the last change, where a recording tells it. Set if there is a writer.
  Attribution attribution;
  Rerun rerun;  // Set if there is no writer.
};

}  // namespace heapreel::analysis
