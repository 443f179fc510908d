#pragma once

#include "analysis/verify/heap_check.h"
#include "analysis/verify/trace_check.h"

namespace heapreel::analysis {

struct Verdict {
  uint64_t epochs = 0;
  uint64_t pages_checked = 0;  // Used pages whose rebuilt bytes were compared with a self-check hash, over all epochs.
  bool self_checked = false;
  bool complete = false;
  bool unfinished_tail = false;
  std::vector<std::string> problems;  // The first few.
  std::optional<TraceCheck> trace;
  bool heap_checked = false;
  std::optional<HeapDamage> heap_damage;
  bool ok() const { return problems.empty() && !heap_damage; }
};

// Reads every block and rebuilds every state, and replays the traced stores. Damage goes in the verdict; other failures
// throw Error. With `objects`, a recording that is whole also goes through check_heap().
Verdict verify(const std::string& path, bool objects, const Progress& progress);

}  // namespace heapreel::analysis
