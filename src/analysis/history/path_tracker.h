#pragma once

#include "analysis/history/history_entry.h"
#include "analysis/history/tracked_slots.h"
#include "analysis/writes/first_touch_attributor.h"

namespace heapreel::analysis {

// What a path leads to in one state.
struct Sighting {
  std::unique_ptr<State> state;
  Counterpart start;  // For a path from an address. The evidence is the weakest since the anchor.
  std::unique_ptr<Destination> destination;
  TrackedSlots slots;
  std::string dead_end;
};

// Evaluates a path in one state after another, keeping the last two.
class PathTracker {
 public:
  // Borrows `anchor`, which says what an address in the path means. It starts at `first_epoch` if it can: an address is
  // followed from the anchor, and no further back than its object goes.
  PathTracker(const State& anchor, const protocol::WatchPath& subject, uint64_t first_epoch = 0);

  // False at the end.
  bool advance();

  // Only once there is a state before.
  const Identity& identity() const { return *identity_; }
  // The evidence that a value changed between the two states, or nothing if it is the same or only moved.
  std::optional<Evidence> change_between(hotspot::Value earlier, hotspot::Value later) const;

  // Whether the path leads to the same atomic, builder or Date in both states, and that holds something else now.
  bool has_changed_in_place() const;

  // With the epoch, and no value.
  HistoryEntry entry(HistoryEntry::Event event) const;
  // With the path's own value, or with a slot's, and what the first-touch log knows of it.
  HistoryEntry value_entry(HistoryEntry::Event event);
  HistoryEntry slot_entry(HistoryEntry::Event event, uint64_t key);
  HistoryEntry in_place_entry();
  // For HistoryEntry::field.
  std::string slot_label(uint64_t key) const;

  Sighting before;
  Sighting now;

 private:
  void trace_back(Address address);
  void look();
  bool has_one_value() const { return elements_ == 1 && !now.slots.are_fields(); }
  HistoryEntry entry(HistoryEntry::Event event, const hotspot::Object& owner, const hotspot::Slot& slot,
                     hotspot::Value value);
  Attribution who_wrote(const hotspot::Object& owner, const hotspot::Slot& slot);
  void blame_the_way(Attribution& attribution);

  const State& anchor_;
  Path path_;
  uint32_t elements_;
  uint64_t next_epoch_ = 0;
  std::vector<Counterpart> starts_;  // The object's addresses from the anchor back, still to be visited.
  std::optional<Identity> identity_;
  std::optional<FleetingSites> fleeting_;
  std::optional<FirstTouchAttributor> attributor_;
};

}  // namespace heapreel::analysis
