#pragma once

#include "analysis/history/history.h"

namespace heapreel::analysis {

struct ChangeQuery {
  HistorySubject subject;
  uint64_t anchor_epoch = 0;            // Says what an address in the path means.
  std::optional<Comparison> condition;  // For the new value. Its path is ignored.
  bool stores_only = false;  // Each trapped or traced store counts, even of the same value, and nothing else.
};

struct FoundChange {
  Instant instant;
  HistoryEntry entry;
  bool is_undecided = false;  // Too little is known of the value to tell whether it meets the condition.
};

// The nearest entry of the subject's history beyond `from` that changes the value and meets the condition. It reads no
// further than `last_epoch`, which is the earlier end when going backwards.
std::optional<FoundChange> find_change(const std::shared_ptr<Timeline>& timeline, const ChangeQuery& query,
                                       const Instant& from, Direction direction, uint64_t last_epoch);

struct LoggedValue {
  ValueView view;
  hotspot::Value value;
  uint32_t collections = 0;  // The time at which a reference in `value` was right.
};

// What a path held at a logged store, where the logs tell. It starts at a static field, or at an address in `after`,
// the state that ends the store's epoch.
std::optional<LoggedValue> logged_value_at(const State& after, const Path& path, const Instant& instant);

}  // namespace heapreel::analysis
