#pragma once

// What `record` and the library both need to know about the directory at an output path.

#include <string>

namespace heapreel::format {

enum class DirectoryState {
  kAvailable,  // Nothing is there, an empty directory, or what a run left that saved no state.
  kRecording,
  kLiveRecording,  // A JVM holds its lock.
  kForeign,        // Something that heapreel did not make, and never removes.
};

DirectoryState inspect_directory(const std::string& path);

// Whether a directory is empty, or has only what a run left that saved no state.
bool holds_no_state(const std::string& path);

// Removes a recording's own files, and leaves the directory and its lock file. Throws Error.
void remove_recording(const std::string& path);

}  // namespace heapreel::format
