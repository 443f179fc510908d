#pragma once

#include "analysis/state/state.h"
#include "export/output_file.h"

namespace heapreel::report {

inline constexpr size_t kMaxPagePaths = 80;

struct PageOptions {
  std::vector<std::string> paths;  // Whose history to show, ahead of the watched ones.
  bool skip_leaks = false;
};

// The HTML report of the recording that ends with `last_state`: one file, of less than 10 MB.
void write_page(exports::OutputFile& file, const analysis::State& last_state, const PageOptions& options);

}  // namespace heapreel::report
