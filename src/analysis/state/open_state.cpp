#include "analysis/state/open_state.h"

#include <fmt/format.h>

#include "analysis/state/core_state.h"
#include "analysis/state/state_operand.h"

namespace heapreel::analysis {

std::unique_ptr<State> open_state(const std::string& operand, const OpenOptions& options) {
  if (names_core(operand)) {
    auto core = read_core_state(open_core(operand, options), options);
    if (!core) throw Error(operand + " is not a JVM's core: the process had not loaded libjvm.so");
    return std::move(core->state);
  }
  const auto [path, time] = StateOperand::split(operand);
  const auto timeline = std::make_shared<Timeline>(path);
  return open_state(timeline, time, options);
}

std::unique_ptr<State> open_state(const std::shared_ptr<Timeline>& timeline, const std::string& time,
                                  const OpenOptions& options) {
  const format::Recording& recording = timeline->recording();
  const uint64_t epoch = choose_epoch(recording, time, options);
  if (options.warn && recording.entry(epoch).has(format::IndexEntry::kOutsideSafepoint)) {
    options.warn(recording.path() + "@" + std::to_string(epoch) +
                 " was cut as the JVM died, not at a safepoint: objects may be half built or half moved, and running "
                 "threads have no stacks");
  }
  return std::make_unique<State>(timeline, epoch, options.progress);
}

uint64_t choose_epoch(const format::Recording& recording, const std::string& time, const OpenOptions& options) {
  const uint64_t epoch = resolve_time(recording, time);
  if (time.empty() && options.note) {
    const format::IndexEntry& entry = recording.entry(epoch);
    options.note(fmt::format("using {}@{}, the last state: at {:.3f}s, {}", recording.path(), epoch,
                             static_cast<double>(entry.time_ns) / 1e9,
                             entry.cause == format::Cause::kExit ? "at exit, after any shutdown hooks"
                                                                 : fmt::format("cause {}", name_of(entry.cause))));
  }
  return epoch;
}

}  // namespace heapreel::analysis
