#pragma once

#include "format/descriptor.h"
#include "format/recorder_options.h"
#include "format/records.h"

namespace heapreel::preload {

// Makes the recording's directory and its files, and returns the directory, locked for as long as it stays open.
// Completes `run` with what the process knows of itself. Throws Error.
Descriptor create_recording(const format::RecorderOptions& options, format::Run run,
                            const format::ObjectLayout& layout);

}  // namespace heapreel::preload
