#pragma once

#include "format/ending.h"
#include "format/read/recording.h"

namespace heapreel::format {

// `live` is whether a JVM holds the recording. Without a readable ending file, this goes by the last state.
Ending read_ending(const Recording& recording, bool live);

}  // namespace heapreel::format
