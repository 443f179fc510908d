#pragma once

#include "analysis/history/history_entry.h"
#include "analysis/history/instance_field.h"

namespace heapreel::analysis {

// Finds the instances whose field differs from one state to the next. It reads only what is new in the heap and the
// pages that an epoch stored, except in the first state and where a collection hid the moves.
//
// Dead objects count while their bytes last, since they did hold those values. But it passes over what may be the
// collector's doing: a dead object's dangling reference, and the dead objects that a full collection left behind.
class InstanceTracker {
 public:
  struct Difference {
    Address owner;                            // In now().
    std::optional<hotspot::Value> old_value;  // In before(). Nothing for an instance that is first seen.
    Evidence evidence = Evidence::kExact;
  };

  // Borrows `anchor`, which must be part of a recording.
  InstanceTracker(const State& anchor, InstanceField field, uint64_t first_epoch = 0);

  // To the next epoch. False at the end.
  bool advance();

  const InstanceField& field() const { return field_; }
  const State& now() const { return *now_; }
  // Both are null in the first epoch.
  const State* before() const { return before_.get(); }
  const Identity* identity() const { return identity_ ? &*identity_ : nullptr; }
  // Whether objects may have moved in this epoch.
  bool has_collections() const;

  // The field of an object of either state. Nothing unless an instance starts there.
  std::optional<hotspot::Slot> slot_in(const State& state, Address object) const;
  // For an entry's view, from an instance's places in the two states. One of them may be null.
  HistoryEntry::Instance instance_at(Address in_before, Address in_now) const;
  // For a change in this epoch that has no writer.
  Rerun rerun_for(const HistoryEntry& entry) const;

  // The changed instances and then the new ones, each by address. Stops when `visit` gives false.
  void for_each_difference(FunctionRef<bool(const Difference&)> visit) const;

 private:
  void index_fields();
  void compare_states();
  void compare_in_place(const std::vector<AddressRange>& reused);
  bool may_be_leftover(const hotspot::Object& object) const;
  void walk(AddressRange range, bool is_fresh, FunctionRef<void(Address)> visit);
  void arrive(Address owner, Evidence evidence);
  void compare(Address in_before, Address in_now, Evidence evidence);
  void note_target(Address owner, hotspot::Value value);
  void forget(AddressRange range);
  bool is_dead_and_old(Address owner) const;

  const State& anchor_;
  InstanceField field_;
  AddressRange heap_;
  uint64_t next_epoch_;
  std::unique_ptr<State> before_;
  std::unique_ptr<State> now_;
  std::optional<Identity> identity_;

  // Of now()'s classes.
  std::unordered_map<const hotspot::ClassInfo*, const hotspot::FieldInfo*> fields_;
  uint32_t greatest_offset_ = 0;
  bool has_references_ = false;

  hotspot::AddressBitmap known_;
  std::unordered_map<Address, AddressRange> targets_;  // By page: where the references of its instances lie.
  std::vector<AddressRange> unread_;                   // Young ranges that were not all objects yet.

  // The rest is about this epoch.
  bool may_dangle_ = false;   // The collector may have given up dead objects' references.
  bool hides_moves_ = false;  // Or it is the first.
  bool cut_in_pause_ = false;
  std::vector<Difference> changed_;
  hotspot::AddressBitmap newcomers_;
  hotspot::AddressBitmap arrivals_;   // Those of the newcomers that get an entry.
  hotspot::AddressBitmap unmatched_;  // Those of the arrivals that may have been seen before.
};

}  // namespace heapreel::analysis
