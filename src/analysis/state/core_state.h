#pragma once

#include "analysis/state/open_options.h"
#include "analysis/state/state.h"
#include "hotspot/core/dumped_vm.h"

namespace heapreel::analysis {

// Whether a STATE operand is meant as a core. Throws Error if it is, and has a time.
bool names_core(const std::string& operand);

// Passes what the core has lost to OpenOptions::warn.
std::shared_ptr<const memory::CoreMemory> open_core(const std::string& path, const OpenOptions& options);

// The Java heap of a core.
struct CoreState {
  std::unique_ptr<State> state;
  hotspot::DumpedVm vm;  // Without its records, which the state has taken.
};

// Nothing if the process was no JVM. Throws Error as hotspot::read_dumped_vm() does.
std::optional<CoreState> read_core_state(const std::shared_ptr<const memory::CoreMemory>& core,
                                         const OpenOptions& options);

}  // namespace heapreel::analysis
