#pragma once

#include "hotspot/stacks/frame_catalog.h"
#include "hotspot/stacks/frame_values.h"
#include "hotspot/stacks/variable_finder.h"
#include "hotspot/vm/vm.h"

namespace heapreel::hotspot {

// Makes the records that tell of a frame and its local variables, for one stream. Safe in the child.
class FrameDescriber {
 public:
  FrameDescriber(const Vm& vm, format::RecordSink& sink) : vm_(vm), sink_(sink) {}

  // Defines the frame's place and its variables, the first time that it is seen.
  uint64_t key_for(const JavaFrame& frame);

  // What the frame's slots hold, or where. It lasts until the next call, and lacks the thread and the depth. Nothing if
  // the frame has no description that can be trusted.
  std::optional<format::Locals> locals_of(const JavaFrame& frame, FrameValues::Stack stack);

 private:
  bool trusts_values() const { return vm_.structs.release().is_tested; }

  const Vm& vm_;
  format::RecordSink& sink_;
  std::array<uint64_t, 16384> seen_places_{};
  std::array<uint64_t, 16384> seen_variables_{};
  FrameCatalog catalog_{vm_.metadata, seen_places_};
  VariableFinder variables_{vm_.structs.memory(), vm_.metadata, vm_.methods};
  std::array<char, (1 + format::kMaxVarintSize) * format::kMaxLocalSlots> slots_;
};

}  // namespace heapreel::hotspot
