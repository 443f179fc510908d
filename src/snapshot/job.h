#pragma once

#include "base/page_bitmap.h"
#include "format/files.h"
#include "snapshot/allocation_table.h"

namespace heapreel::snapshot {

inline constexpr size_t kMaxSharedPages = 1024;

// One cut, as the parent hands it to the child. The child sees all that this points to as it was at the fork.
struct Job {
  format::IndexEntry entry;  // What the parent knows of it.
  std::span<const format::Space> spaces;
  std::span<const format::Gap> gaps;
  std::span<const AddressRange> newborn;  // Objects made since the last state, whose garbage may be left out.
  const PageBitmap* used = nullptr;
  const PageBitmap* shared = nullptr;  // Pages that a fork would not freeze: at most kMaxSharedPages.
  std::span<const uint64_t> self_check;
  const AllocationTable* allocations = nullptr;
  const std::string* mark = nullptr;

  // Encoded records.
  format::Bytes writes;
  format::Bytes collections;
  format::Bytes moves;
  format::Bytes watches;
  format::Bytes trace_names;
  format::Bytes trace_stores;
  format::Bytes roots;
  format::Bytes marks;

  bool program_waits = false;   // Until the epoch is on disk.
  uint64_t pause_start_ns = 0;  // On the monotonic clock.
};

}  // namespace heapreel::snapshot
