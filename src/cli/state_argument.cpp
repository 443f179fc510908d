#include "cli/state_argument.h"

#include "analysis/state/open_state.h"

namespace heapreel::cli {

std::unique_ptr<analysis::State> StateArgument::open() const {
  return analysis::open_state(text_, core_.open_options());
}

}  // namespace heapreel::cli
