#include "analysis/state/marks.h"

namespace heapreel::analysis {

std::optional<format::Requester> requester_of(const format::Recording& recording, uint64_t epoch) {
  std::optional<format::Requester> found;
  format::for_each<format::Requester>(recording.stream(epoch, format::Stream::kMarks),
                                      [&](const format::Requester& requester) { found = requester; });
  return found;
}

std::vector<MarkRuleSummary> mark_rules_of(const format::Recording& recording) {
  std::vector<MarkRuleSummary> rules;
  if (recording.epochs().empty()) return rules;
  format::for_each<format::MarkRule>(
      recording.stream(recording.epochs().back().epoch, format::Stream::kMarks), [&](const format::MarkRule& rule) {
        rules.push_back({rule.kind, std::string(rule.text), rule.has_matched, rule.skipped});
      });
  return rules;
}

}  // namespace heapreel::analysis
