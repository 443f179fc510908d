#pragma once

#include "analysis/state/state.h"
#include "analysis/writes/attribution.h"
#include "analysis/writes/fleeting_sites.h"

namespace heapreel::analysis {

// Answers from one epoch's first-touch log, which it reads once. docs/reference/writers.md gives the rules.
class FirstTouchAttributor {
 public:
  // Borrows the state that ends the epoch, which must be part of the recording that `fleeting` is about.
  FirstTouchAttributor(const State& state, FleetingSites& fleeting);

  // `slot` is one of `owner`'s in that state.
  Attribution who_wrote(const hotspot::Object& owner, const hotspot::Slot& slot);

 private:
  struct Candidate {
    const format::Write* write;
    Address slot;  // Where the slot was at the time.
  };

  std::vector<Candidate> stores_near(const hotspot::Object& owner, Address slot);
  const State* previous_state();
  bool may_be_new(const hotspot::Object& owner);
  Attribution judge(const Candidate& candidate, LoggedWrite logged, const hotspot::Object& owner,
                    const hotspot::Slot& slot);
  // For a store to another part of the owner, which is at `offset` in it.
  Attribution lead_from(LoggedWrite logged, const hotspot::Object& owner, uint64_t offset);
  // Empty if nothing speaks against the store.
  std::string objection(const Candidate& candidate, const LoggedWrite& logged, const hotspot::Slot& slot) const;

  const State& state_;
  FleetingSites& fleeting_;
  std::shared_ptr<const Relocations> relocations_;
  WriteLog log_;
  std::string records_;
  std::optional<StreamCode> code_;
  std::vector<uint32_t> times_;                                     // The counts of collections that stores have.
  std::unordered_multimap<Address, format::Write> writes_by_page_;  // They point into `records_`.
  std::unique_ptr<State> previous_;
};

}  // namespace heapreel::analysis
