#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "preload/epochs/safepoint.h"

namespace heapreel::preload {

// Where the threads that want a safepoint take turns: the recorder's own, and those of the program that ask for a cut.
struct SafepointQueue {
  // Held from asking for a safepoint until it is over, and taken before any other lock. The VM thread never takes it.
  std::mutex turn;
  // While this is set, a collection brings no cut of its own, whose child the request would have to wait for.
  std::atomic<bool> request_is_waiting = false;
  // Empty until the recorder first starts.
  std::optional<Safepoint> safepoint;
};

}  // namespace heapreel::preload
