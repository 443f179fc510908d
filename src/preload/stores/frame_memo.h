#pragma once

#include <atomic>
#include <bit>

#include "base/mapping.h"

namespace heapreel::preload {

// The frame keys that each call in compiled code stands for, so that its debug information is decoded once and not at
// every fault. Safe in the handler, on many threads at a time: an entry that two of them tore fails its check.
class FrameMemo {
 public:
  // Copies the call's keys to `keys` and returns their number, or 0 if they are not known or do not fit.
  size_t recall(uint64_t call, std::span<uint64_t> keys) const {
    Entry& entry = entry_for(call);
    uint64_t check = call;
    size_t count = 0;
    for (; count < std::min(keys.size(), entry.keys.size()); ++count) {
      keys[count] = load(entry.keys[count]);
      if (keys[count] == 0) break;
      check = mix(check, keys[count]);
    }
    return check == load(entry.check) ? count : 0;
  }

  void remember(uint64_t call, std::span<const uint64_t> keys) {
    Entry& entry = entry_for(call);
    if (keys.size() >= entry.keys.size()) return;
    uint64_t check = call;
    for (size_t index = 0; index < keys.size(); ++index) {
      store(entry.keys[index], keys[index]);
      check = mix(check, keys[index]);
    }
    store(entry.keys[keys.size()], 0);
    store(entry.check, check);
  }

 private:
  struct Entry {
    uint64_t check;
    std::array<uint64_t, 15> keys;
  };

  static constexpr size_t kEntries = 8192;

  static uint64_t mix(uint64_t check, uint64_t key) { return std::rotl(check * 0x9e3779b97f4a7c15, 29) ^ key; }
  static uint64_t load(uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_relaxed); }
  static void store(uint64_t& word, uint64_t value) { std::atomic_ref(word).store(value, std::memory_order_relaxed); }
  Entry& entry_for(uint64_t call) const { return entries_.as<Entry>()[call % kEntries]; }

  Mapping entries_{kEntries * sizeof(Entry), Mapping::Sharing::kBlankInChildren};
};

}  // namespace heapreel::preload
