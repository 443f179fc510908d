#pragma once

#include <optional>

#include "protocol/control_page.h"

namespace heapreel::protocol {

// Sends a command to the recorder in process `pid`, and waits for a limited time. Returns the state that was cut, or
// nothing if the recorder already was as asked. Sends no signal. Throws Error.
std::optional<uint64_t> send_command(int pid, ControlVerb verb, const std::string& argument = "");

}  // namespace heapreel::protocol
