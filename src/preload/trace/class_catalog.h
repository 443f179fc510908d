#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "base/mapping.h"
#include "format/trace_records.h"
#include "hotspot/live/live_fields.h"

namespace heapreel::preload {

// The classes of the objects that traced stores name. For any thread, while it holds such an object.
class ClassCatalog {
 public:
  struct Entry {
    format::TraceClass record;
    uint64_t fingerprint = 0;
    uint32_t content_offset = 0;  // Of a box's value or an enum constant's name.
    bool has_content = false;     // Whether there is more to say of an instance than its class.
    std::string name;
    std::string ancestors;
    uint64_t defined_in = 0;
  };
  using TextBuffer = std::array<char16_t, 256>;

  ClassCatalog(const hotspot::Vm& vm, const hotspot::LiveObjects& objects) : vm_(vm), objects_(objects) {}

  const Entry& entry_of(Address klass) {
    for (size_t slot = first_slot(klass);; slot = (slot + 1) % kSlots) {
      const Entry* const entry = std::atomic_ref(slots()[slot].entry).load(std::memory_order_acquire);
      if (entry == nullptr) return learn(klass);
      if (entry->record.klass == klass) return *entry;
    }
  }

  format::TraceReferent content_of(Address object, const Entry& type, TextBuffer& buffer) const;
  format::WatchedValue describe(hotspot::Value value, TextBuffer& buffer);

  // For when classes may have been unloaded.
  void doubt_all();
  // Unless it is in this epoch's log already. False if there was no room.
  bool define(uint32_t id, uint64_t epoch, format::RecordSink& sink);

 private:
  static constexpr size_t kSlots = 1 << 15;

  struct Slot {
    const Entry* entry;
  };

  std::span<Slot> slots() const { return slots_.as<Slot>(); }
  static size_t first_slot(Address klass) { return klass.value * 0x9e3779b97f4a7c15 >> 49; }
  const Entry& learn(Address klass);
  Entry& add(Address klass, uint64_t fingerprint);
  void clear_slots();

  const hotspot::Vm& vm_;
  const hotspot::LiveObjects& objects_;
  Mapping slots_{kSlots * sizeof(Slot), Mapping::Sharing::kBlankInChildren};
  std::mutex mutex_;
  std::vector<size_t> used_slots_;
  std::deque<Entry> entries_;
  std::unordered_map<uint64_t, Entry*> by_klass_;
};

}  // namespace heapreel::preload
