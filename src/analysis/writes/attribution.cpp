#include "analysis/writes/attribution.h"

namespace heapreel::analysis {

const char* name_of(Certainty certainty) {
  return certainty == Certainty::kExact ? "exact" : certainty == Certainty::kFirstTouch ? "first-touch" : "unknown";
}

Attribution Attribution::doubted(std::string why) const {
  return {.lead = writer ? writer : lead, .reason = std::move(why), .lead_hit = lead_hit};
}

}  // namespace heapreel::analysis
