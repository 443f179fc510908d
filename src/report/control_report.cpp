#include "report/control_report.h"

#include <fmt/format.h>

#include "report/json.h"

namespace heapreel::report {

void print_command_result(int pid, protocol::ControlVerb verb, std::optional<uint64_t> epoch, Style style) {
  const bool recording = verb != protocol::ControlVerb::kStop;
  if (style == Style::kJson) {
    return print_json({{"pid", pid}, {"recording", recording}, {"epoch", epoch ? Json(*epoch) : Json()}});
  }
  if (!epoch) return fmt::print("process {} is already {}\n", pid, recording ? "being recorded" : "paused");
  const char* const done = verb == protocol::ControlVerb::kMark ? "marked"
                           : recording                          ? "started recording"
                                                                : "stopped recording";
  fmt::print("{} process {} at epoch {}\n", done, pid, *epoch);
}

}  // namespace heapreel::report
