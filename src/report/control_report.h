#pragma once

#include "attach/attach.h"
#include "protocol/control_page.h"
#include "report/text.h"

namespace heapreel::report {

void print_attachment(int pid, const attach::Attachment& attachment, Style style);

// `epoch` is the state that the command cut, or nothing if the recorder already was as asked.
void print_command_result(int pid, protocol::ControlVerb verb, bool adds_probes, const protocol::ControlReply& reply,
                          Style style);

}  // namespace heapreel::report
