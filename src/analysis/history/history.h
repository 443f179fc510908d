#pragma once

#include "analysis/history/gaps.h"
#include "analysis/history/history_entry.h"
#include "analysis/objects/path.h"

namespace heapreel::analysis {

// A history can be larger than memory, so its entries come one by one, each with the gaps since the one before.
using HistoryVisitor = FunctionRef<void(const Gaps& before, const HistoryEntry&)>;

struct HistoryEnd {
  Gaps gaps;  // Since the last entry.
  RerunAdvice advice;
};

// Each change in what a path leads to, oldest first, and each store to it that a watch trapped. A bare address or class
// gives the changes to all its fields. An address names the object that is there in `anchor`, which must be part of a
// recording. Throws Error if the path never leads anywhere.
HistoryEnd history(const State& anchor, const protocol::WatchPath& subject, HistoryVisitor visit);

// Any path, or a range as --watch takes it. Throws Error.
protocol::WatchPath parse_history_path(std::string_view text);

struct FirstHolding {
  std::optional<HistoryEntry> entry;  // Nothing if it never holds.
  Gaps gaps;                          // Those that begin before it.
  RerunAdvice advice;

  bool may_have_held_unseen() const { return !gaps.unwatched().empty(); }
};

// The first state or watched store with which the comparison holds. Throws Error if the comparison can never be made.
FirstHolding first_holding(const State& anchor, const Comparison& comparison);

}  // namespace heapreel::analysis
