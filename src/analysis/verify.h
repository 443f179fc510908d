#pragma once

#include "analysis/progress.h"
#include "format/recording.h"

namespace heapreel::analysis {

struct Verdict {
  uint64_t epochs = 0;
  uint64_t pages_checked = 0;  // Used pages whose rebuilt bytes were compared with a self-check hash, over all epochs.
  bool self_checked = false;
  bool complete = false;
  bool unfinished_tail = false;
  std::vector<std::string> problems;  // The first few.
  bool ok() const { return problems.empty(); }
};

// Reads every block and rebuilds every state. Damage goes in the verdict; other failures throw Error.
Verdict verify(const std::string& path, const Progress& progress);

}  // namespace heapreel::analysis
