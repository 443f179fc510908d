#pragma once

#include "analysis/history/history.h"

namespace heapreel::analysis {

struct FirstHolding {
  std::optional<HistoryEntry> entry;  // Nothing if it never holds.
  Gaps gaps;                          // Those that begin before it.
  RerunAdvice advice;
  bool of_instances = false;       // The comparison is about a field of every instance.
  std::string untraced_field;      // That field, unless the recording has traced stores to it.
  std::optional<ValueView> other;  // Where the right side is a path: its value, labelled with it.

  bool may_have_held_unseen() const { return !gaps.unwatched().empty(); }
};

// The first state or logged store with which the comparison holds. Throws Error if the comparison can never be made.
FirstHolding first_holding(const State& anchor, const Comparison& comparison);

// The same for each instance, oldest first. An ordinary path has one answer at most.
HistoryEnd each_first_holding(const State& anchor, const Comparison& comparison, HistoryVisitor visit);

}  // namespace heapreel::analysis
