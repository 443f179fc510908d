#pragma once

#include "analysis/history/history_entry.h"

namespace heapreel::analysis {

// How many of a history's entries one thread wrote from one line.
struct WriterCount {
  uint64_t count = 0;
  Certainty certainty = Certainty::kUnknown;  // The weakest of them. kUnknown is for the row of those with no writer.
  std::string thread;
  std::optional<StackFrame> site;  // The innermost Java frame, else the innermost of any kind.
};

class WriterCounts {
 public:
  void add(const HistoryEntry& entry);
  // Most first, and else in the order of their first entries.
  std::vector<WriterCount> rows() const;

 private:
  std::vector<WriterCount> rows_;
  std::unordered_map<std::string, size_t> positions_;
  std::string key_;  // Kept for its room.
};

}  // namespace heapreel::analysis
