#include "analysis/writes/attribution.h"

namespace heapreel::analysis {

const char* name_of(Certainty certainty) {
  return certainty == Certainty::kExact ? "exact" : certainty == Certainty::kFirstTouch ? "first-touch" : "unknown";
}

const std::vector<StackFrame>& Attribution::writer_stack() const {
  static const std::vector<StackFrame> none;
  if (!writer) return none;
  return lead && stack_is_a_lead() ? lead->frames : writer->frames;
}

Attribution Attribution::doubted(std::string why) const {
  return {.lead = writer ? writer : lead, .reason = std::move(why)};
}

}  // namespace heapreel::analysis
