#pragma once

#include "base/descriptor.h"
#include "format/records.h"
#include "protocol/recorder_options.h"

namespace heapreel::preload {

// Makes the recording's directory and its files, and returns the directory, locked for as long as it stays open.
// Completes `run` with what the process knows of itself. Throws Error.
Descriptor create_recording(const protocol::RecorderOptions& options, format::Run run,
                            const format::ObjectLayout& layout);

}  // namespace heapreel::preload
