#pragma once

// Paths that start at a local variable: `order.total` in the thread that cut the mark, or `thread["main"][2].order`.

#include "analysis/state/state.h"
#include "protocol/path_syntax.h"

namespace heapreel::analysis {

struct LocalStart {
  hotspot::Value value;
  size_t steps = 0;  // That lead to it.
};

bool names_thread(const protocol::Path& path);

// Nothing if the path names no thread, and the marked one has no such variable. Throws DeadEnd if it has no value.
std::optional<LocalStart> find_local_start(const State& state, const protocol::Path& path);

}  // namespace heapreel::analysis
