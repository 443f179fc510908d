#pragma once

#include "analysis/traces/store_replay.h"
#include "analysis/traces/trace_summary.h"
#include "analysis/writes/traced_write.h"

namespace heapreel::analysis {

// Answers as FirstTouchAttributor does, from one epoch's traced stores.
class TraceAttributor {
 public:
  // `owners` are the objects of `after` that will be asked about. Borrows that state.
  TraceAttributor(StoreReplay& replay, const State& before, const State& after, std::vector<Address> owners);

  // Nothing if the slot had no traced store.
  std::optional<Attribution> who_wrote(const hotspot::Slot& slot) const;
  // For another log's answer about such a slot. If the field was traced, no bytecode made the change.
  Attribution review(const hotspot::Object& owner, const hotspot::Slot& slot, Attribution other) const;

 private:
  struct Account {
    StoreReplay::Outcome outcome{};
    uint32_t number = 0;
  };
  struct LastChange {
    std::optional<KeptStore> store;
    bool is_unseen = false;
  };

  const State& after_;
  const TraceCover cover_;
  std::vector<LastChange> last_changes_;           // By the slot's number, less one.
  std::unordered_map<Address, Account> accounts_;  // By the slot's address in the state.
};

}  // namespace heapreel::analysis
