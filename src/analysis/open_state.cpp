#include "analysis/open_state.h"

#include "analysis/operands.h"

namespace heapreel::analysis {

std::unique_ptr<State> open_state(const std::string& operand, const OpenOptions& options) {
  const auto [path, time] = StateOperand::split(operand);
  const auto timeline = std::make_shared<Timeline>(path);
  return std::make_unique<State>(timeline, resolve_time(timeline->recording(), time), options.progress);
}

}  // namespace heapreel::analysis
