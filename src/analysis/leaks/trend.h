#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace heapreel::analysis {

// Indexes into a series that keeps growing.
struct Trend {
  size_t start = 0;  // The last value from before it began to grow.
  size_t base = 0;   // Where to measure from: `start`, or the next if that step was a bulk load.
};

// Nothing unless the evenly spaced values have grown by `least` in several steps, and still grow at the end.
std::optional<Trend> trend_of(std::span<const uint64_t> values, uint64_t least);

// How many of a series' last steps count as its end.
size_t closing_steps(size_t values);

}  // namespace heapreel::analysis
