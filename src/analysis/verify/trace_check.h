#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// How well the traced stores account for what the states show.
struct TraceCheck {
  uint64_t stores = 0;
  uint64_t lost_stores = 0;
  uint64_t uncertain_stores = 0;  // Too close to another thread's to order.
  uint64_t unseen_changes = 0;    // Between two states, where a store found a value that none had put there.
  // From one state to the next, in traced fields and in elements that had a traced store.
  uint64_t changes = 0;
  uint64_t exact_changes = 0;
  // The fields with most changes of either kind that no store explains, most first.
  std::vector<std::pair<std::string, uint64_t>> unexplained;
};

// Replays each epoch's stores over the state before it. Nothing if nothing was traced. Throws DamageError.
std::optional<TraceCheck> check_trace(const std::shared_ptr<Timeline>& timeline, const Progress& progress);

}  // namespace heapreel::analysis
