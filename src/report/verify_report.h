#pragma once

#include "analysis/verify/verify.h"
#include "report/text.h"

namespace heapreel::report {

void print_verdict(const analysis::Verdict& verdict, Style style);

}  // namespace heapreel::report
