#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "hotspot/value.h"

namespace heapreel::analysis {

// What a replay of the trace knows of one slot.
struct alignas(64) TracedSlot {
  static constexpr uint32_t kLongAgo = UINT32_MAX;

  Address owner;
  uint64_t offset = 0;
  uint64_t bits = 0;         // Its value, if that is known.
  uint64_t last_ns = 0;      // Of its last store.
  uint64_t held_values = 0;  // A bit for each hash of a value that it has had of late.
  uint32_t last_lane = 0;
  uint32_t owner_class = 0;          // Its id in the log.
  uint32_t number = 0;               // From 1, in the order of the first stores of this epoch.
  uint32_t rival_age_ns = kLongAgo;  // From the last store of any other lane to the last of all.
  hotspot::Type type{};
  bool is_stale : 1 = false;  // Its value is yet to be read from the earlier state.
  bool is_known : 1 = false;
  bool is_new : 1 = false;     // Its object was made in this epoch, and it has had no store yet.
  bool is_stored : 1 = false;  // In this epoch.
  bool was_raced : 1 = false;  // Its last store may not be the last that was made.

  void note_store(uint32_t lane, uint64_t time_ns) {
    const std::optional<uint64_t> rival = last_rival_ns(lane);
    rival_age_ns = rival ? std::min<uint64_t>(time_ns - std::min(*rival, time_ns), kLongAgo) : kLongAgo;
    last_ns = time_ns;
    last_lane = lane;
  }
  // When a thread other than that of `lane` last stored here.
  std::optional<uint64_t> last_rival_ns(uint32_t lane) const {
    if (last_ns == 0 || (lane == last_lane && rival_age_ns == kLongAgo)) return std::nullopt;
    return lane == last_lane ? last_ns - rival_age_ns : last_ns;
  }

  void hold(uint64_t value) { held_values |= bit_for(value); }
  bool may_have_held(uint64_t value) const { return (held_values & bit_for(value)) != 0; }

 private:
  static uint64_t bit_for(uint64_t value) { return uint64_t{1} << ((value + 1) * 0x9e3779b97f4a7c15 >> 58); }
};

// Slots by their place. There can be many millions, so they lie side by side.
class TracedSlots {
 public:
  // Null if it is not there.
  TracedSlot* find(Address owner, uint64_t offset) {
    for (size_t at = home_of(owner + offset); table_[at] != 0; at = (at + 1) & (table_.size() - 1)) {
      TracedSlot& slot = slots_[table_[at] - 1];
      if (slot.owner == owner && slot.offset == offset) return &slot;
    }
    return nullptr;
  }

  // For a slot that will be looked for a little later, and for one that will be very soon.
  void prefetch_index(Address place) const { prefetch(&table_[home_of(place)]); }
  void prefetch_slot(Address place) const {
    if (const uint32_t position = table_[home_of(place)]; position != 0) prefetch(&slots_[position - 1]);
  }

  // Earlier results are no longer valid.
  TracedSlot& add(const TracedSlot& slot) {
    slots_.push_back(slot);
    if (slots_.size() * 2 > table_.size()) {
      index_all();
    } else {
      index(slots_.size() - 1);
    }
    return slots_.back();
  }

  // `keep` may change each, its place included.
  void keep_if(const auto& keep) {
    size_t kept = 0;
    for (TracedSlot& slot : slots_) {
      if (keep(slot)) slots_[kept++] = slot;
    }
    slots_.resize(kept);
    index_all();
  }

 private:
  // GCC drops a call to a function that only has __builtin_prefetch in it.
  static void prefetch(const void* place) { asm volatile("prefetcht0 (%0)" : : "r"(place)); }

  size_t home_of(Address place) const { return (place.value * 0x9e3779b97f4a7c15 >> 32) & (table_.size() - 1); }

  void index(size_t position) {
    size_t at = home_of(slots_[position].owner + slots_[position].offset);
    while (table_[at] != 0) at = (at + 1) & (table_.size() - 1);
    table_[at] = position + 1;
  }

  void index_all() {
    table_.assign(std::bit_ceil(slots_.size() * 3 + 1), 0);
    for (size_t position = 0; position < slots_.size(); ++position) index(position);
  }

  std::vector<TracedSlot> slots_;
  std::vector<uint32_t> table_ = {0};  // Open addressing: a position plus one.
};

}  // namespace heapreel::analysis
