#pragma once

#include "analysis/history/history_entry.h"
#include "analysis/history/value_summary.h"
#include "analysis/traces/store_replay.h"

namespace heapreel::analysis {

// The log does not describe what a store replaced, so one of the epoch's states must. `before` may be null.
ValueSummary summary_in_states(const State* before, const State& now, const Relocations& moves, hotspot::Value value,
                               uint32_t collections);

// Turns an epoch's traced stores into the entries of a history, along with each change to their slots that no store
// explains. An entry's addresses are those of the state that ends the epoch, where that has the object.
class TraceEntries {
 public:
  struct Item {
    HistoryEntry* entry = nullptr;
    const ValueSummary* value = nullptr;
    const TracedStore* store = nullptr;  // The one that made or found the value. Null for what only the state shows.
    uint32_t slot_number = 0;            // As in TracedSlot.
    uint64_t offset = 0;
  };

  explicit TraceEntries(const std::shared_ptr<Timeline>& timeline) : replay_(timeline) {}

  const StoreReplay& replay() const { return replay_; }
  // As StoreReplay::start().
  void start(const State* before, const State& now, StoreFilter filter);
  // From now on it leaves out the stores of a primitive that fails this test, which spares making their entries.
  void keep_only(std::function<bool(hotspot::Value)> is_wanted) { is_wanted_ = std::move(is_wanted); }
  // Oldest first, and then null. One lasts until the next call.
  const Item* next();
  // In this epoch so far, wanted or not.
  bool has_had_store() const { return has_had_store_; }
  // Once they have run out: whether they end with what the later state holds in that slot.
  bool accounts_for(Address slot) const { return std::ranges::binary_search(accounted_, slot); }

 private:
  struct Mismatch {
    Address owner;
    TracedSlot slot;
    const char* reason = nullptr;
  };

  ValueSummary summary_of(hotspot::Value value, uint32_t collections) const;
  ValueSummary last_value_of(const TracedSlot& slot, uint32_t collections) const;
  ValueView view_of_summary(ValueSummary summary) const;
  const Item* give(HistoryEntry& entry, const TracedStore* store, const TracedSlot& slot, ValueSummary value);
  const Item* unseen_change(const StoreReplay::Step& step);
  const Item* store(const StoreReplay::Step& step);
  void compare_with_state();
  const Item* state_change(const Mismatch& mismatch);

  StoreReplay replay_;
  std::function<bool(hotspot::Value)> is_wanted_;
  const State* before_ = nullptr;
  const State* now_ = nullptr;
  const format::IndexEntry* epoch_ = nullptr;
  std::shared_ptr<const Relocations> moves_;

  const StoreReplay::Step* waiting_ = nullptr;  // Its store comes after the entry that was last given.
  bool has_had_store_ = false;
  bool has_stores_left_ = false;
  std::unordered_map<uint32_t, ValueSummary> last_referents_;  // By the slot's number.
  // By site and stack. Decoding a stack costs far more than a store, and few sites make most stores.
  std::map<std::pair<const TracedSite*, uint64_t>, HistoryEntry> entries_;
  std::vector<Address> accounted_;
  std::deque<Mismatch> mismatches_;
  HistoryEntry unexplained_;
  ValueSummary value_;
  Item item_;
};

}  // namespace heapreel::analysis
