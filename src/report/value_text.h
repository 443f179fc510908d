#pragma once

#include "analysis/objects/value_view.h"

namespace heapreel::report {

// On one line, as in 42, "text", RED or Account@0xf0000010. Printable.
std::string brief_text(const analysis::ValueView& view);
// With what it holds on further lines, indented below `indent`. Printable but for those newlines.
std::string full_text(const analysis::ValueView& view, const std::string& indent = "");

}  // namespace heapreel::report
