#include "report/control_report.h"

#include <fmt/format.h>

#include "report/json.h"

namespace heapreel::report {

void print_command_result(int pid, protocol::ControlVerb verb, bool adds_probes, std::optional<uint64_t> epoch,
                          Style style) {
  const bool recording = verb != protocol::ControlVerb::kStop;
  if (style == Style::kJson) {
    return print_json({{"pid", pid}, {"recording", recording}, {"epoch", epoch ? Json(*epoch) : Json()}});
  }
  if (adds_probes && !epoch) return fmt::print("process {} has those traces and marks already\n", pid);
  if (adds_probes)
    return fmt::print("added to process {} from epoch {}; 'heapreel info' says what matched\n", pid, *epoch);
  if (!epoch) return fmt::print("process {} is already {}\n", pid, recording ? "being recorded" : "paused");
  const char* const done = verb == protocol::ControlVerb::kMark ? "marked"
                           : recording                          ? "started recording"
                                                                : "stopped recording";
  fmt::print("{} process {} at epoch {}\n", done, pid, *epoch);
}

}  // namespace heapreel::report
