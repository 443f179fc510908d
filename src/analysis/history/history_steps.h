#pragma once

#include <span>

#include "analysis/history/gaps.h"
#include "analysis/history/history_entry.h"
#include "base/function_ref.h"

namespace heapreel::analysis {

using EntryVisitor = FunctionRef<void(const HistoryEntry&)>;

// One history, an epoch at a time. Stores are pulled, so that several histories merge by time without holding any.
class HistorySteps {
 public:
  virtual ~HistorySteps() = default;

  // To the next epoch. False at the end.
  virtual bool advance() = 0;
  virtual uint64_t epoch() const = 0;
  // When a watch could miss stores in this epoch, in order of time.
  virtual std::span<const UnwatchedSpan> unwatched() const { return {}; }
  // What was logged in this epoch, oldest first, and then null. An entry lasts until the next call.
  virtual const HistoryEntry* next_store() = 0;
  // Once the stores have run out: the changes between the two states that they leave unexplained.
  virtual void visit_state_changes(EntryVisitor visit) = 0;
};

}  // namespace heapreel::analysis
