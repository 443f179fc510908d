#include "analysis/state/state_origin.h"

#include <sys/stat.h>

#include "memory/core_memory.h"

namespace heapreel::analysis {

StateOrigin origin_of(const State& state) {
  if (const auto& timeline = state.timeline()) {
    const format::Run& run = timeline->recording().run();
    return {run.pid, (run.start_unix_ns + timeline->recording().entry(state.epoch()).time_ns) / 1'000'000};
  }
  const memory::CoreFile& core = dynamic_cast<const memory::CoreMemory&>(state.memory()).file();
  // A core does not say when it was taken.
  struct stat status {};
  const uint64_t unix_ms = stat(core.path().c_str(), &status) == 0 ? status.st_mtime * 1000 : 0;
  return {static_cast<uint64_t>(core.pid()), unix_ms};
}

}  // namespace heapreel::analysis
