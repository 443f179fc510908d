#pragma once

// How every command shows what would catch an unknown writer.

#include "analysis/graph/rerun.h"
#include "report/json.h"

namespace heapreel::report {

// The options, ready for a shell. Empty if there are none.
std::string options_text(const analysis::Rerun& rerun);

// The same, after the trace that would do as well.
std::string choices_text(const analysis::Rerun& rerun);

// Adds advice, rerun and rerun_trace, where there are any.
void add_rerun(Json& item, const analysis::Rerun& rerun);

// One line, below an unknown writer.
void print_rerun(const analysis::Rerun& rerun, std::string_view indent);

// At the end of an answer.
void print_advice(const analysis::RerunAdvice& advice);

}  // namespace heapreel::report
