#pragma once

#include "analysis/state/progress.h"
#include "analysis/writes/epoch_groups.h"
#include "analysis/writes/write_stacks.h"

namespace heapreel::analysis {

// Every logged write, counted by time, thread and stack in bounded room. What does not fit is folded, not dropped:
// a rare stack keeps only its site, a rare site only its thread, and slices of time widen.
struct WriteProfile {
  struct Limits {
    size_t threads = 32;
    size_t stacks = 6'000;
    size_t nodes = 40'000;
    size_t sites = 2'500;
    size_t counters = 300'000;  // At least threads * (stacks + sites), which one slice can have.
  };

  struct Thread {
    enum class Kind : uint8_t { kNamed, kPool, kOthers };
    Kind kind{};
    std::string name;  // A pool's has '#' for each number.
  };

  // Of the call tree. Parents come first.
  struct Node {
    int32_t parent = -1;
    uint32_t place = 0;
  };

  std::vector<Thread> threads;
  std::vector<CodePlace> places;
  std::vector<Node> nodes;
  uint64_t groups_per_slice = 1;
  // For each slice: from node * threads.size() + thread to its count of writes.
  std::vector<std::map<uint64_t, uint64_t>> slices;
};

// Reads the log twice: to choose what to keep, and to count.
WriteProfile profile_writes(const format::Recording& recording, const EpochGroups& groups,
                            const WriteProfile::Limits& limits, const Progress& progress);

}  // namespace heapreel::analysis
