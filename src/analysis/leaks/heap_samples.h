#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heapreel::analysis {

// The strongly reachable objects of one class at one state. Classes of one name in several loaders count as one.
struct ClassUsage {
  std::string name;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// One of the states that were traced.
struct HeapSample {
  uint64_t epoch = 0;
  uint64_t time_ns = 0;  // Since the recording began.
  uint64_t reachable_bytes = 0;
  std::vector<ClassUsage> classes;  // Most bytes first.
};

// One class, with a figure for each sample.
struct ClassSeries {
  std::string name;
  std::vector<uint64_t> bytes;
  std::vector<uint64_t> counts;
};

// Those whose size varies most come first, as only they can lead in any span.
std::vector<ClassSeries> class_series(const std::vector<HeapSample>& samples);

}  // namespace heapreel::analysis
