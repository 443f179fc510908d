#pragma once

#include "sql/session.h"

namespace heapreel::sql {

// Runs the statements on stdin until it ends. At a terminal that is a prompt, which outlives errors. Otherwise the
// first error is thrown.
void run_statements_of_stdin(Session& session);

}  // namespace heapreel::sql
