#pragma once

#include <string>
#include <vector>

#include "analysis/state/progress.h"
#include "memory/memory.h"

namespace heapreel::analysis {

struct NamedRange {
  AddressRange range;
  std::string name;
};

// Changed bytes, with fewer than eight equal ones between any two, inside one page or one symbol's part of it.
// A symbol of up to eight bytes is taken whole.
struct ChangedBytes {
  static constexpr size_t kMaxKept = 16;

  AddressRange range;
  std::string mapping;
  std::string symbol;  // As in "table+0x10"; empty if there is none.
  bool whole_symbol = false;
  std::string before;  // The first kMaxKept bytes.
  std::string after;
};

struct ChangedMapping {
  NamedRange mapping;
  uint64_t pages_changed = 0;
};

struct PageDiff {
  uint64_t pages_compared = 0;
  uint64_t pages_changed = 0;
  std::vector<NamedRange> added;  // Mappings, if both sides are cores that list theirs.
  std::vector<NamedRange> removed;
  std::vector<NamedRange> missing;   // Lost from one core at least; the name says how.
  std::vector<NamedRange> left_out;  // Of both cores: mostly code, and memory that was reserved but never used.
  std::vector<ChangedMapping> mappings;

  // Each list stops at the limit. Named ones of the program itself come before those of libraries.
  std::vector<ChangedBytes> named;
  std::vector<ChangedBytes> unnamed;
  bool limit_reached = false;
  std::vector<std::string> notes;

  uint64_t bytes_left_out() const;
  std::vector<ChangedMapping> mappings_by_pages_changed() const;
  bool empty() const { return pages_changed == 0 && added.empty() && removed.empty(); }
};

// Each side is a CoreMemory or an EpochMemory. Only bytes that both hold are compared. The memory that this takes
// depends on `limit` and the number of mappings, not on their size.
PageDiff diff_pages(const memory::Memory& before, const memory::Memory& after, size_t limit, const Progress& progress);

}  // namespace heapreel::analysis
