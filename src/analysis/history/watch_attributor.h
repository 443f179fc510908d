#pragma once

#include "analysis/history/watch_log.h"
#include "analysis/writes/attribution.h"

namespace heapreel::analysis {

// As the prove_line() of line_proof.h, for the site of a change of the log's epoch, which `state` ends.
bool prove_line(LoggedWrite& write, const WatchLog& log, const format::WatchedChange& change, const State& state);

// Answers as FirstTouchAttributor does, for the slots that a watch was on when the epoch ended.
class WatchAttributor {
 public:
  // Borrows the state that ends the epoch, which must be part of a recording.
  explicit WatchAttributor(const State& state);

  // Nothing unless a watch saw the slot get the value that it has.
  std::optional<Attribution> who_wrote(const hotspot::Slot& slot);

 private:
  const State& state_;
  WatchLog log_;
  std::unordered_map<Address, format::WatchedChange> last_changes_;  // By the slot's address in the state.
};

}  // namespace heapreel::analysis
