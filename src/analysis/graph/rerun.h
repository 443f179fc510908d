#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// How to record again so that a writer that is unknown now gets caught.
struct Rerun {
  std::vector<std::string> options;  // For `heapreel record`, one word each. None if there is no store to catch.
  std::string_view advice;           // What else would help, as sentences. A constant.
  std::string trace;                 // A pattern that would catch it too, and costs less than the watch of `options`.

  bool is_one_log() const {
    return options.size() == 2 && (options.front() == "--watch" || options.front() == "--trace");
  }
};

// Why a writer is unknown.
enum class Obstacle : uint8_t {
  kNoChange,     // The value was first seen, or is gone.
  kNotLogged,    // No watch was on it, and the first touches prove nothing.
  kUnprobed,     // Its field was traced, and no traced store made it.
  kStopped,      // The recording was stopped.
  kWatchGap,     // Its watch could miss stores.
  kCollector,    // Its watch was armed, and saw no store.
  kValueCutOff,  // Its watch logged too little of the value.
};

// The one place that chooses. `path` leads to the value from a static field; it is empty if no lasting one does.
// `field` is the slot's, or null.
Rerun choose_rerun(const State& state, const std::string& path, Obstacle obstacle,
                   const hotspot::FieldInfo* field = nullptr);

// What the reruns of one answer come to.
struct RerunAdvice {
  std::vector<std::vector<std::string>> logs;  // Each is a --trace or a --watch: the first few, each once.
  std::vector<std::string_view> general;       // Each Rerun::advice once.

  void add(const Rerun& rerun);
};

}  // namespace heapreel::analysis
