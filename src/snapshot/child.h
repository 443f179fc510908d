#pragma once

// What the forked child does, under the rules of src/preload/README.md.

#include "format/write/epoch_writer.h"
#include "hotspot/vm/vm.h"
#include "snapshot/class_deltas.h"
#include "snapshot/job.h"

namespace heapreel::snapshot {

struct SavedPage {
  uint64_t hash;
  uint64_t epoch;
};

// What one child leaves for the next. A SavedPage counts only while its bit in `saved` is set, and the parent clears
// the bits of a child that did not commit.
struct SharedState {
  explicit SharedState(AddressRange heap);

  // When the parent's pause ended, on the monotonic clock; 0 until it has.
  std::atomic_ref<uint64_t> pause_end_ns() const { return std::atomic_ref(pause_end.as<uint64_t>()[0]); }

  PageBitmap saved;
  Mapping pages;   // A SavedPage for each page of the heap.
  Mapping copies;  // Of the candidates that are left out of the fork, in address order.
  Mapping pause_end;
  ClassDeltas classes;
};

struct ChildSetup {
  const hotspot::Vm& vm;
  const Job& job;
  const PageBitmap& candidates;  // Used pages that may differ from the recording's.
  const PageBitmap& forked;      // Those of them that the child can read in place.
  SharedState& shared;
  int directory;
  std::span<char> workspace;
  uint64_t max_size;  // 0 for no limit.
};

size_t child_workspace_size();

// Call with all signals blocked. Exits with 0, or with the errno of a failed write.
[[noreturn]] void run_child(const ChildSetup& setup);

}  // namespace heapreel::snapshot
