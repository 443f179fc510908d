#pragma once

#include <string>
#include <unordered_map>

#include "analysis/history/gaps.h"
#include "analysis/history/history_entry.h"

namespace heapreel::report {

// Writes entries straight to JSON text. A history can have millions, and a tree for each would cost most of the time.
class EntryJsonWriter {
 public:
  // Appends an object that lacks its closing brace. `path` may be empty.
  void open(std::string& out, const analysis::HistoryEntry& entry, std::string_view path);
  // Appends the keys of the gaps, and the brace.
  static void close(std::string& out, std::string_view key_of_stops, const analysis::Gaps& gaps);

 private:
  void append_store(std::string& out, const std::optional<analysis::LoggedWrite>& write, const std::string& hit);

  std::string key_;                                     // Kept for its room.
  std::unordered_map<std::string, std::string> sites_;  // The text that the stores from one stack share.
};

}  // namespace heapreel::report
