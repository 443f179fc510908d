#pragma once

#include "analysis/state/relocations.h"
#include "hotspot/objects/class_table.h"
#include "memory/epoch_memory.h"

namespace heapreel::analysis {

// An open recording, with the caches that its states share.
class Timeline {
 public:
  explicit Timeline(std::string path);

  const format::Recording& recording() const { return recording_; }
  memory::PageStore& pages() { return pages_; }
  // For a reader that must jump about in two states, as each miss unpacks a whole block. The cache may then hold both,
  // or half of the memory that is free.
  void expect_scattered_reads();
  // These throw Error if the recording has no finished epoch.
  uint64_t first_epoch() const;
  uint64_t last_epoch() const;

  // Quickest when epochs are asked for in order, forwards or backwards.
  std::shared_ptr<const hotspot::ClassTable> classes(uint64_t epoch);
  // The records that lead up to that table.
  std::string class_records(uint64_t epoch) const;
  std::shared_ptr<const Relocations> relocations(uint64_t epoch);
  // The same, for a reader that follows only a few addresses.
  std::shared_ptr<const Relocations> relocations_for_few(uint64_t epoch);
  std::shared_ptr<const format::HeapLayout> layout(uint64_t epoch);

 private:
  format::Recording recording_;
  memory::PageStore pages_;
  bool has_wide_cache_ = false;
  std::map<uint64_t, std::shared_ptr<const hotspot::ClassTable>> class_tables_;
  std::map<uint64_t, std::shared_ptr<const Relocations>>
      relocations_;  // Of the last epoch asked for, and its neighbours.
  std::map<uint64_t, std::shared_ptr<const Relocations>> relocations_for_few_;
  std::map<uint64_t, std::shared_ptr<const format::HeapLayout>> layouts_;
};

}  // namespace heapreel::analysis
