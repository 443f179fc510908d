#include "cli/state_argument.h"

#include "analysis/state/open_state.h"

namespace heapreel::cli {

std::unique_ptr<analysis::State> StateArgument::open() const {
  analysis::OpenOptions options = core_.open_options();
  if (reads_all_epochs_) options.note = nullptr;
  return analysis::open_state(text_, options);
}

}  // namespace heapreel::cli
