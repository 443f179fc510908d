#pragma once

#include <compare>
#include <cstdint>

namespace heapreel::analysis {

// A point in a recording: a logged store or a state. One thread's stores are in their true order, and those of
// different threads in that of their time stamps.
struct Instant {
  // These stand for the logs other than the trace, which has a lane for each thread.
  static constexpr uint32_t kFirstTouchLane = UINT32_MAX - 2;
  static constexpr uint32_t kWatchLane = UINT32_MAX - 1;
  static constexpr uint32_t kLateLane = UINT32_MAX;  // Traced stores that a later epoch logged.

  // What comes about at one entry of a log.
  enum class Phase : uint8_t {
    kOvertaken,  // Another thread's store, which was logged later than this one but made before it.
    kFound,      // The change that led to what it found, if no logged store explains that.
    kMade,
  };

  uint64_t epoch = 0;
  uint32_t collections = 0;
  uint64_t time_ns = 0;
  uint32_t lane = 0;
  uint64_t ordinal = 0;  // In its lane and epoch.
  Phase phase = Phase::kMade;

  // After all of the epoch's stores.
  static Instant of_state(uint64_t epoch) { return {epoch, UINT32_MAX}; }
  bool is_at_state() const { return collections == UINT32_MAX; }
  Instant in_phase(Phase other) const { return {epoch, collections, time_ns, lane, ordinal, other}; }

  auto operator<=>(const Instant&) const = default;
};

enum class Direction : uint8_t { kBackwards, kForwards };

// Whether one who goes that way meets `one` before `other`.
inline bool comes_first(Direction direction, const Instant& one, const Instant& other) {
  return direction == Direction::kForwards ? one < other : other < one;
}

}  // namespace heapreel::analysis
