#pragma once

#include "analysis/state/state.h"
#include "analysis/traces/late_stores.h"
#include "analysis/traces/traced_slots.h"

namespace heapreel::analysis {

// Why a value that no traced store explains has no writer.
const char* reason_for_untraced_change(const format::IndexEntry& epoch);
// The same for an object of `after` to which the replay led no store, as it cannot through every collection.
const char* reason_for_change_with_no_store(const State& after, Address owner);
inline constexpr const char* kRacedReason = "stores of several threads were too close to tell which came last";

// Replays traced stores over the state before them, and compares the outcome with the state after. Each store says what
// it replaced, so a change that no probe saw shows at the next store or at the next state.
class StoreReplay {
 public:
  struct Step {
    const TracedStore* store = nullptr;
    const std::shared_ptr<const TraceNames>* names = nullptr;
    TracedSlot slot;                     // As it was before the store, but numbered.
    bool follows_unseen_change = false;  // The slot did not hold what the log says, and no race explains that.
    bool order_uncertain = false;
    Instant instant;  // In the order of the replay.
  };

  enum class Outcome : uint8_t {
    kExplained,  // The state has what the last store left.
    kUnexplained,
    kRaced,       // It has what another store may have left.
    kCannotTell,  // A collection lost the stored referent.
  };
  struct Ending {
    const hotspot::Object& owner;  // In the later state.
    const TracedSlot& slot;
    Outcome outcome;
  };

  explicit StoreReplay(std::shared_ptr<Timeline> timeline);
  ~StoreReplay();

  // For the epoch that `after` ends. It borrows the states; `before` is null if none is kept before it. This is
  // quickest, and tells most races from unseen changes, with epochs in order.
  void start(const State* before, const State& after, StoreFilter filter);
  // In order of time, and then null. One lasts until the next call.
  const Step* next();
  // After that. Gives each slot that had a store and that the later state has.
  void finish(FunctionRef<void(const Ending&)> end);

  // For StoreFilter::owners: the objects at these addresses in the two states of the epoch that is run next.
  std::function<std::span<const Address>(uint32_t)> follow(uint64_t epoch, std::vector<Address> in_before,
                                                           std::vector<Address> in_after) const;

 private:
  class Run;

  std::shared_ptr<Timeline> timeline_;
  LateStores late_{*timeline_};
  std::unique_ptr<Run> run_;
  // What the last run leaves for the epoch after it.
  uint64_t next_epoch_ = 0;
  TracedSlots slots_;
};

}  // namespace heapreel::analysis
