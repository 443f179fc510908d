#pragma once

#include "analysis/history/history.h"
#include "report/text.h"

namespace heapreel::report {

// These print as they go. Text shows at most `frames_shown` frames of each stack; JSON has them all.
void print_history(const analysis::State& anchor, const protocol::WatchPath& subject, Style style, size_t frames_shown);
void print_first_holding(const analysis::State& anchor, const analysis::Comparison& comparison, Style style,
                         size_t frames_shown);

}  // namespace heapreel::report
