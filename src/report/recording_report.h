#pragma once

// What the commands that look at a recording as a whole print.

#include "format/recording.h"
#include "report/text.h"

namespace heapreel::report {

void print_info(const format::Recording& recording, Style style);
void print_epochs(const format::Recording& recording, Style style);
void print_bytes(Address address, std::string_view bytes, Style style);

}  // namespace heapreel::report
