#pragma once

#include "protocol/control_page.h"
#include "protocol/process.h"

namespace heapreel::protocol {

// Whether the process has a recorder of any release, at work or not. Throws Error if the caller may not look.
bool has_recorder(const Process& process);

// Sends a command to that recorder, and waits for a limited time. Sends no signal. Throws Error.
ControlReply send_command(const Process& process, ControlVerb verb, const std::string& argument = "");

}  // namespace heapreel::protocol
