#pragma once

// How every command and the page show a writer, a lead and their stacks.

#include <unordered_map>

#include "analysis/history/history_entry.h"
#include "analysis/writes/attribution.h"
#include "report/json.h"

namespace heapreel::report {

inline constexpr const char* kFirstTouchNote =
    "A first touch is the first store to its page in the epoch. Later stores go unseen, so it may not be the last.";

// What a writer or a lead has besides its thread and time.
Json store_site_json(const analysis::LoggedWrite& write);

// Adds certainty, writer, lead and reason.
void add_attribution(Json& item, const analysis::Attribution& attribution);

// One entry of the log, in full.
Json write_json(const analysis::LoggedWrite& write);
void print_write(const analysis::LoggedWrite& write, size_t frames_shown);

// Below a link of a chain: the thread and two frames, if the writer is known.
void print_link_writer(const analysis::Attribution& attribution);

// Below a change that was made in `epoch`: one line with the thread and the innermost frame, or why they are unknown.
void print_change_writer(const analysis::Attribution& attribution, uint64_t epoch);

// For a history as text. A watch can log millions of stores from a few places, so each of its stacks is shown once.
class HistoryWriterPrinter {
 public:
  explicit HistoryWriterPrinter(size_t frames_shown) : frames_shown_(frames_shown) {}

  // Ends the line that the entry's value is on.
  void print(const analysis::HistoryEntry& entry);
  // After the last entry: says what the certainties that were shown mean.
  void finish() const;

 private:
  void print_known(const analysis::LoggedWrite& writer, analysis::Certainty certainty, const std::string& who);
  // Stacks are numbered from 1 as they appear. Says whether this one is new.
  std::pair<size_t, bool> number_of(const std::vector<analysis::StackFrame>& frames);

  size_t frames_shown_;
  bool has_first_touches_ = false;
  std::unordered_map<std::string, size_t> stacks_;
  std::string key_;  // Kept for its room.
};

// What the lead is, as in "a lead only: a store to the object's lock". Printable.
std::string lead_note(const analysis::Attribution& attribution);

// In a few words: how sure its writer is, or why there is none. `reason` is the attribution's, printable.
std::string writer_note(const analysis::HistoryEntry& entry, const std::string& reason);

}  // namespace heapreel::report
