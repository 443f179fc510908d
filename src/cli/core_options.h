#pragma once

#include <cstdio>

#include "analysis/state/open_state.h"
#include "cli/command.h"

namespace heapreel::cli {

// For every command that takes a STATE, since that may be a core.
class CoreOptions {
 public:
  void declare(Usage& usage) {
    usage.option("--sysroot", "DIR", sysroot_, "For a core: the folder that holds the files its process had mapped");
  }

  // Progress, warnings and notes go to stderr.
  analysis::OpenOptions open_options() const {
    return {report::terminal_progress(), sysroot_.value_or(""),
            [](const std::string& warning) {
              std::fprintf(stderr, "heapreel: warning: %s\n", report::printable(warning).c_str());
            },
            [](const std::string& note) { std::fprintf(stderr, "heapreel: %s\n", report::printable(note).c_str()); }};
  }

 private:
  std::optional<std::string> sysroot_;
};

}  // namespace heapreel::cli
