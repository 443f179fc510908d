#pragma once

#include <optional>

#include "protocol/control_page.h"
#include "report/text.h"

namespace heapreel::report {

// `epoch` is the state that the command cut, or nothing if the recorder already was as asked.
void print_command_result(int pid, protocol::ControlVerb verb, bool adds_probes, std::optional<uint64_t> epoch,
                          Style style);

}  // namespace heapreel::report
