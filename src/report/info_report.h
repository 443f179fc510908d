#pragma once

// What the commands that look at a recording as a whole print.

#include "format/read/recording.h"
#include "report/text.h"

namespace heapreel::report {

void print_info(const format::Recording& recording, Style style);
// The gist of `info`, as names and values that are not yet printable.
std::vector<std::pair<std::string, std::string>> main_facts(const format::Recording& recording);
void print_epochs(const format::Recording& recording, Style style);
void print_bytes(Address address, std::string_view bytes, Style style);

}  // namespace heapreel::report
