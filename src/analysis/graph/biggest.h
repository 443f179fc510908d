#pragma once

#include "analysis/objects/path.h"
#include "analysis/state/cache.h"

namespace heapreel::analysis {

struct BigObject {
  std::string path;
  hotspot::Object object;
  uint64_t retained_bytes = 0;
  uint64_t dominated = 0;           // How many objects it is the nearest dominator of.
  std::vector<BigObject> children;  // Those of them that are a fair share of the whole, biggest first.
};

// Objects of one class that are each too small to be shown.
struct Crowd {
  const hotspot::ClassInfo* type = nullptr;
  uint64_t count = 0;
  uint64_t retained_bytes = 0;
};

// A part of the dominator tree.
struct Biggest {
  std::optional<hotspot::Object> top;  // None for the whole heap.
  uint64_t retained_bytes = 0;         // By that.
  std::vector<BigObject> objects;      // Directly below it, biggest first.
  uint64_t other_objects = 0;          // Those past the limit, and what they retain.
  uint64_t other_bytes = 0;
  std::vector<Crowd> crowds;  // Among those, the classes that are a fair share of the whole, biggest first.
};

struct BiggestOptions {
  static constexpr uint64_t kMaxDepth = 100;

  uint64_t limit = 20;  // Objects directly below one.
  uint64_t depth = 4;
  bool with_crowds = true;  // Takes reading every object past the limit.
};

// Below what `from` leads to, or else from the top. There, a class that cannot be unloaded stands aside for what it
// dominates, since its static fields are roots. Throws Error unless `from` leads to an object that is strongly held.
Biggest biggest_objects(const State& state, const std::optional<Path>& from, const BiggestOptions& options,
                        const Cache& cache = {});

}  // namespace heapreel::analysis
