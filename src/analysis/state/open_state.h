#pragma once

#include "analysis/state/open_options.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// Opens a STATE operand, such as "run.reel@mark:start" or a JVM's core. Throws Error.
std::unique_ptr<State> open_state(const std::string& operand, const OpenOptions& options = {});
// The same for a time, such as "mark:start", in a recording that is open.
std::unique_ptr<State> open_state(const std::shared_ptr<Timeline>& timeline, const std::string& time,
                                  const OpenOptions& options);

// The epoch that a STATE operand's time names. With no time that is the last, and `options` is told what it is.
uint64_t choose_epoch(const format::Recording& recording, const std::string& time, const OpenOptions& options);

}  // namespace heapreel::analysis
