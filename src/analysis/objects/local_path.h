#pragma once

// Paths that start at a local variable: `order.total` in the thread that cut the mark, or `thread["main"][2].order`.

#include "analysis/objects/path.h"

namespace heapreel::analysis {

struct LocalStart {
  hotspot::Value value;
  size_t steps = 0;  // That lead to it.
};

bool names_thread(const Path& path);

// Nothing if the path names no thread, and the marked one has no such variable. Throws DeadEnd if it has no value.
std::optional<LocalStart> find_local_start(const State& state, const Path& path);

// The same path from an address, if it starts at a local variable. Only that means something in other states. Throws
// Error if the variable holds no object.
Path from_address(const State& state, const Path& path);

}  // namespace heapreel::analysis
