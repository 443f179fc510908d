#pragma once

#include "cli/command.h"
#include "protocol/recorder_options.h"

namespace heapreel::cli {

// The options that rewrite the program's classes, and so can also be added to a running recording.
inline void declare_probe_options(Usage& usage, protocol::RecorderOptions& typed) {
  usage.option("--trace", "PATTERN", typed.traces,
               "Log every store to a field of all instances, to a class, or to a package as in 'shop.*'; repeatable");
  usage.option("--mark-when", "CONDITION", typed.mark_whens,
               "Cut the mark 'when' after a store that makes it hold, as in 'Order.total < 0'; repeatable");
  usage.option("--mark-on-throw", "CLASS", typed.mark_throws,
               "Cut the mark 'throw' where an exception of this class or a subclass is made; repeatable");
  usage.option("--mark-at", "CLASS.METHOD", typed.mark_ats,
               "Cut a mark of this name on entry to the method; repeatable");
  usage.flag("--tests", typed.tests, "Cut marks before and after each JUnit or TestNG test, for 'heapreel pollution'");
}

}  // namespace heapreel::cli
