#pragma once

#include "format/records.h"
#include "format/write/held_directory.h"
#include "protocol/recorder_options.h"

namespace heapreel::preload {

// Makes the recording's directory and its files, and returns the directory, locked.
// Completes `run` with what the process knows of itself. Throws Error, also if the file system does not answer.
format::HeldDirectory create_recording(const protocol::RecorderOptions& options, format::Run run,
                                       const format::ObjectLayout& layout);

// Readers find the old header or the new one, never a mix. Throws Error.
void add_watches_to_header(const format::HeldDirectory& directory, std::span<const std::string> paths);

}  // namespace heapreel::preload
