#pragma once

#include "analysis/state/state.h"
#include "export/output_file.h"

namespace heapreel::exports {

struct HprofOptions {
  bool redact = false;        // Zero every primitive field and element, and so every string.
  bool include_dead = false;  // Also objects that no root reaches.
  uint64_t unix_ms = 0;       // When the state was taken.
};

// Writes the state as HotSpot writes a heap dump; an object's id is its address.
void write_hprof(OutputFile& out, const analysis::State& state, const HprofOptions& options);

}  // namespace heapreel::exports
