#pragma once

#include "analysis/history/writer_counts.h"
#include "report/text.h"

namespace heapreel::report {

void print_writer_counts(const std::vector<analysis::WriterCount>& rows, Style style);

}  // namespace heapreel::report
