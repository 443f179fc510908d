#pragma once

#include "analysis/objects/path.h"

namespace heapreel::analysis {

// The slots that a history is about, in one state: that of a path, the elements of a range, or the fields of an
// object. A slot's key is the same in every state: its place in the range, or its offset in the object.
class TrackedSlots {
 public:
  // None.
  TrackedSlots() = default;
  // Borrows the state and the destination, which for a range is that of its first element.
  TrackedSlots(const State& state, const Destination& destination, uint32_t elements);

  bool are_fields() const { return are_fields_; }
  // Of a value or a range: the keys are those below this.
  uint32_t count() const { return count_; }
  // The object that holds them all. An array's length has none.
  const std::optional<hotspot::Object>& owner() const { return owner_; }

  std::optional<hotspot::Slot> slot(uint64_t key) const;
  std::optional<hotspot::Value> value(uint64_t key) const;
  // The key of the slot that starts that far into the owner.
  std::optional<uint64_t> key_at(uint64_t offset) const;
  // Whether any is in that part of the heap.
  bool overlap(AddressRange range) const;
  // From the first slot of a value or a range to the end of the last.
  AddressRange extent() const;

 private:
  const State* state_ = nullptr;
  const Destination* destination_ = nullptr;
  bool are_fields_ = false;
  uint32_t count_ = 0;
  std::optional<hotspot::Object> owner_;
};

}  // namespace heapreel::analysis
