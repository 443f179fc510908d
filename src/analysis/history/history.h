#pragma once

#include "analysis/history/gaps.h"
#include "analysis/history/history_entry.h"
#include "analysis/history/instance_field.h"

namespace heapreel::analysis {

// A history can be larger than memory, so its entries come one by one, each with the gaps since the one before.
using HistoryVisitor = FunctionRef<void(const Gaps& before, const HistoryEntry&)>;

struct HistoryEnd {
  Gaps gaps;  // Since the last entry.
  RerunAdvice advice;
};

// Any path, or a range as --watch takes it. Throws Error.
protocol::WatchPath parse_history_path(std::string_view text);

// An operand of `history`.
struct HistorySubject {
  std::string text;
  protocol::WatchPath path;
  std::optional<InstanceField> field;  // If it names that, and so is no path.
};

// Throws Error.
HistorySubject find_history_subject(const State& anchor, const std::string& text);

using MergedVisitor = FunctionRef<void(const Gaps& before, const HistoryEntry&, const HistorySubject&)>;

// Each change in what the subjects lead to, oldest first, and each watched or traced store to it. Entries of the same
// time come in the order of their subjects. A bare address or class gives the changes to all its fields. An address
// names the object that is there in `anchor`, which must be part of a recording. Throws Error if a path never leads
// anywhere.
HistoryEnd history(const State& anchor, std::span<const HistorySubject> subjects, MergedVisitor visit);

}  // namespace heapreel::analysis
