#pragma once

#include "analysis/leaks/heap_samples.h"
#include "analysis/leaks/leak_suspect.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

constexpr size_t kMinLeakSamples = 3;

struct Leaks {
  std::vector<HeapSample> samples;  // Oldest first. The state at the JVM's exit is left out if there are enough others.
  std::vector<LeakSuspect> suspects;  // Most growth first. None without enough samples.
  // The rest of the heap, if that keeps growing more than the suspects do. It has only sizes and a beginning.
  std::optional<LeakSuspect> unexplained;
  uint64_t epochs_searched = 0;  // For growth sites.
  bool has_allocation_samples = false;

  bool has_enough_samples() const { return samples.size() >= kMinLeakSamples; }
};

struct LeakOptions {
  uint64_t from = 0;  // Epochs of the recording, with `from` <= `to`.
  uint64_t to = 0;
  size_t samples = 12;  // At most so many states are traced to tell what grows.
  Progress progress;
};

// Options for the span between two times, such as "mark:warm". Throws Error unless it is long enough to show growth.
LeakOptions leak_span(const format::Recording& recording, const std::string& from_time, const std::string& to_time);

// docs/reference/leaks.md gives the rules. Holds two states' graphs at a time, or one if memory is short.
Leaks find_leaks(const std::shared_ptr<Timeline>& timeline, const LeakOptions& options);

}  // namespace heapreel::analysis
