#pragma once

// Ctrl-C ends the query that is running.

#include <csignal>

#include "base/error.h"

namespace heapreel::sql {

class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

// While it lives, the first SIGINT is only noted. A second ends the process, in case nothing is looking.
class InterruptionScope {
 public:
  InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  struct sigaction earlier_ {};
};

bool is_interrupted();
// Throws Interrupted if it is.
void check_interruption();

}  // namespace heapreel::sql
