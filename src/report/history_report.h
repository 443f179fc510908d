#pragma once

#include <memory>

#include "analysis/history/first_holding.h"
#include "report/text.h"

namespace heapreel::report {

// Prints a history as it comes.
class HistoryPrinter {
 public:
  struct Options {
    Style style{};
    size_t frames_shown = 0;   // Of each stack, in text. JSON has them all.
    bool by_writer = false;    // Counts in place of the entries.
    bool are_answers = false;  // They are those of `when`, so one that is first seen counts like any other.
  };

  static std::unique_ptr<HistoryPrinter> create(const Options& options);
  virtual ~HistoryPrinter() = default;

  // `path` says which of several the entry is about. It is empty if there is only one.
  virtual void add(const analysis::Gaps& before, const analysis::HistoryEntry& entry, std::string_view path) = 0;
  virtual void finish(const analysis::HistoryEnd& end) = 0;
};

// `recording` is its directory, for a command that the user can paste.
void print_first_holding(const analysis::FirstHolding& found, const std::string& recording, Style style,
                         size_t frames_shown);

}  // namespace heapreel::report
