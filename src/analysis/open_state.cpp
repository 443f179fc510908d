#include "analysis/open_state.h"

#include "analysis/core_state.h"
#include "analysis/operands.h"

namespace heapreel::analysis {

std::unique_ptr<State> open_state(const std::string& operand, const OpenOptions& options) {
  if (names_core(operand)) {
    auto core = read_core_state(open_core(operand, options), options);
    if (!core) throw Error(operand + " is not a JVM's core: the process had not loaded libjvm.so");
    return std::move(core->state);
  }
  const auto [path, time] = StateOperand::split(operand);
  const auto timeline = std::make_shared<Timeline>(path);
  return std::make_unique<State>(timeline, resolve_time(timeline->recording(), time), options.progress);
}

}  // namespace heapreel::analysis
