#pragma once

#include "analysis/objects/population.h"
#include "analysis/state/cache.h"

namespace heapreel::analysis {

struct Histogram {
  struct Row {
    const hotspot::ClassInfo* type = nullptr;
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t retained_bytes = 0;
  };
  std::vector<Row> rows;  // Most bytes first. A name has a row for each loader that defines it.
  uint64_t count = 0;     // Of all rows, as is `bytes`.
  uint64_t bytes = 0;
  uint64_t unreadable_bytes = 0;
  uint64_t unreached_bytes = 0;  // What else the heap holds, if only the reachable objects were counted.
  bool has_retained = false;
};

enum class Sizes : uint8_t {
  kOwn,
  // Also what each class's instances retain, and the rows are ordered by that. An instance that another one retains is
  // not counted again.
  kRetained,
};

Histogram histogram(const State& state, Population population, Sizes sizes = Sizes::kOwn, const Cache& cache = {});

}  // namespace heapreel::analysis
