#pragma once

#include "analysis/diff/state_diff.h"

namespace heapreel::report {

void print_diff_json(const analysis::StateDiff& diff, size_t limit);

// One side of a change. A whole symbol of up to eight bytes is a number, as in "0x2a"; else as in "01 ff".
std::string spell_bytes(const analysis::ChangedBytes& change, std::string_view bytes);

}  // namespace heapreel::report
