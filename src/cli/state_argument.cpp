#include "cli/state_argument.h"

#include "analysis/open_state.h"

namespace heapreel::cli {

std::unique_ptr<analysis::State> StateArgument::open() const {
  return analysis::open_state(text_, {.progress = report::terminal_progress()});
}

}  // namespace heapreel::cli
