#pragma once

#include "format/read/recording.h"

namespace heapreel::analysis {

// Nothing unless one of the program's threads cut the state.
std::optional<format::Requester> requester_of(const format::Recording& recording, uint64_t epoch);

struct MarkRuleSummary {
  format::MarkRule::Kind kind{};
  std::string text;
  bool has_matched = false;
  uint64_t skipped = 0;
};

// As they stood at the last state.
std::vector<MarkRuleSummary> mark_rules_of(const format::Recording& recording);

}  // namespace heapreel::analysis
