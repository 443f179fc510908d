#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// 32 hex digits that stand for the state's heap, classes and roots as this build of the tool reads them. For a
// recording it hashes the stored bytes, which takes no unpacking. Nothing if any part cannot be read.
std::optional<std::string> digest_of(const State& state);

}  // namespace heapreel::analysis
