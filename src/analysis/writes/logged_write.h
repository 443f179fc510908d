#pragma once

#include <algorithm>

#include "analysis/objects/stack_frame.h"
#include "decoder/store_decoder.h"

namespace heapreel::analysis {

// The object that a store hit.
struct WriteTarget {
  std::string class_name;  // For a static field, the class that declares it.
  std::string field;       // As in "balance", "[3]" or "(header)". Empty for padding.
  bool is_static = false;
  Address object;  // Where it is in the state of `epoch`.
  uint64_t epoch = 0;
};

// One entry of the first-touch log, decoded.
struct LoggedWrite {
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  Address address;  // Of the store's first byte where the registers tell it, else where it faulted.
  uint32_t collections = 0;
  uint32_t thread_id = 0;
  std::string thread;
  Address pc;
  decoder::Store store;
  std::string old_bytes;  // What the store was about to overwrite, if all of that was logged.
  format::StackStatus stack_status{};
  bool approximate = false;  // The inlined frames are only those of code near the store: see jit_position_check.h.
  std::vector<StackFrame> frames;            // Innermost first, so native ones lead.
  size_t described_frames = 0;               // How many Java frames the innermost compilation has, if it is at no call.
  std::vector<StackFrame> corrected_frames;  // The whole stack again, if the recorder found `frames` to be false.
  std::optional<AddressRange> window;        // Set for the collector's writes, which have no store and no Java frames.
  std::optional<WriteTarget> target;         // Left for WriteTargets to fill in.

  // What the store covers, or the pages that were opened for the collector.
  AddressRange range() const {
    return window.value_or(AddressRange{address, address + std::max<uint64_t>(store.width, 1)});
  }
};

}  // namespace heapreel::analysis
