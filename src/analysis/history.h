#pragma once

#include "analysis/identity.h"
#include "analysis/path.h"
#include "analysis/value_view.h"
#include "analysis/writers.h"

namespace heapreel::analysis {

struct HistoryEntry {
  enum class Event : uint8_t {
    kFirstSeen,  // The path leads somewhere, and did not in the state before.
    kChanged,
    kGone,  // The reverse; Attribution::reason says why.
  };

  Event event{};
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  bool after_gap = false;  // Part of the epoch went unrecorded.
  bool at_safepoint = true;
  ValueView value;
  std::string field;  // In the history of a whole object: the field or element that changed.
  Address owner;      // The object that holds the value, in this epoch.
  // The weakest evidence that this entry rests on: that the object is the one asked about, or that a reference changed.
  Evidence evidence = Evidence::kExact;
  Attribution attribution;
};

// Each change in what a path leads to, oldest first. A bare address or class gives the changes to all its fields.
// An address names the object that is there in `anchor`, which must be part of a recording.
// Throws Error if the path leads nowhere in any state.
void history(const State& anchor, const Path& path, FunctionRef<void(const HistoryEntry&)> visit);

// The same for a path as typed, which may end in a range such as [0..9].
void history(const State& anchor, std::string_view path, FunctionRef<void(const HistoryEntry&)> visit);

// The first state in which the comparison holds. Throws Error if it cannot be made in any state.
std::optional<HistoryEntry> first_holding(const State& anchor, const Comparison& comparison);

}  // namespace heapreel::analysis
