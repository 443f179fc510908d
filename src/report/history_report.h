#pragma once

#include <memory>

#include "analysis/history/history.h"
#include "report/text.h"

namespace heapreel::report {

// Prints a history as it comes. Text shows at most `frames_shown` frames of each stack; JSON has them all.
class HistoryPrinter {
 public:
  static std::unique_ptr<HistoryPrinter> create(Style style, size_t frames_shown);
  virtual ~HistoryPrinter() = default;

  virtual void add(const analysis::Gaps& before, const analysis::HistoryEntry& entry) = 0;
  virtual void finish(const analysis::HistoryEnd& end) = 0;
};

void print_first_holding(const analysis::FirstHolding& found, Style style, size_t frames_shown);

}  // namespace heapreel::report
