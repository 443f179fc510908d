#pragma once

#include "analysis/identity/identity.h"
#include "analysis/state/reachability.h"
#include "analysis/writes/first_touch_attributor.h"

namespace heapreel::analysis {

// How long something has been as it is in the state asked about.
struct Since {
  uint64_t epoch = 0;
  bool or_earlier = false;  // The search ended there, not the fact.
  Evidence evidence = Evidence::kExact;
};

struct ChainLink {
  hotspot::Object owner;
  hotspot::Reference reference;
  uint64_t skipped_before = 0;  // A long chain keeps only its two ends.
  std::optional<Since> since;   // For a field or element, in a recording.
  Attribution attribution;      // For the epoch in `since`.
};

// Why an object is alive.
struct Retention {
  hotspot::Object object;
  std::optional<Root> root;  // None if nothing holds it strongly.
  std::string thread;        // The root's thread and frame, if it has them.
  std::optional<StackFrame> frame;
  std::vector<ChainLink> links;  // From the root to the object.
  std::optional<Since> since;    // How long these fields and indexes have led from the root to the object.
  uint64_t retained_bytes = 0;   // What would be freed without it, itself included.
  uint64_t retained_objects = 0;
  Address dominator;  // The nearest object that every strong chain to it passes. Null if there is none.
  // Without a root: how firmly it is held all the same. None if it is garbage.
  std::optional<hotspot::Strength> held;
};

// Takes a conservative root only if no other leads to the object. Needs 8 bytes for each object nearer to the roots.
Retention retention_of(const State& state, const hotspot::Object& object);

}  // namespace heapreel::analysis
