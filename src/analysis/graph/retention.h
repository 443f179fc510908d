#pragma once

#include "analysis/graph/root_chain.h"

namespace heapreel::analysis {

// Where a chain starts.
struct ChainStart {
  enum class Kind : uint8_t {
    kStatic,  // The chain's first link is the root itself.
    kClass,
    kThread,
    kStackLocal,
    kJniLocal,
    kJniGlobal,
    kConservative,  // A word on a stack, which may be stale.
    kVm,
  };

  Kind kind = Kind::kVm;
  Address address;  // Of the object that it holds.
  ValueView object;
  std::optional<std::string> thread;
  std::optional<StackFrame> frame;
  int32_t slot = -1;  // The local variable's number, or -1.
};

// Links that follow one field again and again, as down a list, or else a single link.
struct LinkRun {
  size_t first = 0;
  size_t count = 1;
};

// Why an object is alive.
struct Retention {
  std::optional<ChainStart> root;  // None if nothing holds it strongly.
  std::vector<ChainLink> links;    // From the root to the object.
  std::vector<LinkRun> runs;       // All the links, in order.
  std::optional<Since> since;      // How long these fields and indexes have led from the root to the object.
  uint64_t retained_bytes = 0;     // What would be freed without it, itself included.
  uint64_t retained_objects = 0;
  Address dominator;  // The nearest object that every strong chain to it passes. Null if there is none.
  ValueView dominator_view;
  // Without a root: how firmly it is held all the same. None if it is garbage.
  std::optional<hotspot::Strength> held;
  bool may_miss_jni_global = false;  // No sure root was found, and this state lacks those.
};

Retention retention_of(const State& state, const hotspot::Object& object);

}  // namespace heapreel::analysis
