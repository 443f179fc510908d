#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// Elements of an array in one state, and the same elements in the next.
struct ElementRun {
  Address before;  // Of the first.
  Address now;
  uint32_t count = 0;
  hotspot::Type type{};
};

// Finds the elements that may have changed in an epoch, at a cost that follows the pages which the epoch stored.
class ChangedElements {
 public:
  // Visits their places in the run, in order. `now` is the state after `before`. It is quickest if each call is about
  // the same run, one epoch on.
  void for_each(const State& before, const State& now, const ElementRun& run, FunctionRef<void(uint32_t)> visit);

 private:
  // The references on a page of the run lie in its range here, as of `epoch_`.
  std::vector<AddressRange> targets_;
  AddressRange extent_;
  uint64_t epoch_ = 0;
};

// Where an address may stand for another object than it did in the state before, in order. A reference to there can
// change and keep its bytes.
std::vector<AddressRange> reused_ranges(const State& now);
// For ranges in order.
bool any_overlaps(const std::vector<AddressRange>& ranges, AddressRange range);

// Whether no slot in that range can have changed since the state before.
bool is_untouched(const State& now, AddressRange range);

}  // namespace heapreel::analysis
