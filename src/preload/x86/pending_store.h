#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>

#include "memory/live_memory.h"

namespace heapreel::preload {

// What an instruction is about to write, worked out on a copy of the cache line that faulted and its two neighbours.
// Safe in the handler.
struct PendingStore {
  static constexpr uint64_t kLineSize = 64;
  static constexpr uint64_t kSize = 3 * kLineSize;
  using Lines = std::array<uint8_t, kSize>;

  alignas(kLineSize) Lines after{};
  Lines before{};
  std::bitset<kSize> written;
  std::bitset<kSize> unreadable;
  Address begin;
  bool is_atomic = false;

  explicit PendingStore(Address inside) : begin(Address(inside.value & ~(kLineSize - 1)) - kLineSize) {
    for (uint64_t line = 0; line < kSize; line += kLineSize) {
      if (memory::LiveMemory().read(begin + line, &before[line], kLineSize)) continue;
      for (uint64_t offset = line; offset < line + kLineSize; ++offset) unreadable.set(offset);
    }
    after = before;
  }

  AddressRange range() const { return {begin, begin + kSize}; }

  bool writes(AddressRange slots) const {
    return any_in(slots, [&](uint64_t offset) { return written[offset]; });
  }
  bool changes(AddressRange slots) const {
    return any_in(slots, [&](uint64_t offset) { return before[offset] != after[offset]; });
  }

  // Up to eight bytes of the heap as they will be, zero-extended. Nothing if they cannot be read.
  std::optional<uint64_t> read(AddressRange slot) const {
    std::array<uint8_t, sizeof(uint64_t)> bytes{};
    if (!memory::LiveMemory().read(slot.begin, bytes.data(), slot.size())) return std::nullopt;
    any_in(slot, [&](uint64_t offset) {
      if (written[offset]) bytes[begin + offset - slot.begin] = after[offset];
      return false;
    });
    return std::bit_cast<uint64_t>(bytes);
  }

 private:
  bool any_in(AddressRange slots, const auto& holds) const {
    for (Address byte = std::max(slots.begin, begin); byte < std::min(slots.end, range().end); byte += 1) {
      if (holds(byte - begin)) return true;
    }
    return false;
  }
};

}  // namespace heapreel::preload
