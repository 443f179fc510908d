#pragma once

#include "analysis/state/raw_bytes.h"
#include "report/text.h"

namespace heapreel::report {

void print_bytes(const analysis::RawBytes& raw, Style style);

}  // namespace heapreel::report
