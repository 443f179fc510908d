#pragma once

// What `record` and the library both need to know about the directory at an output path.

#include <string>

namespace heapreel::format {

enum class DirectoryState {
  kAvailable,  // Nothing is there, or an empty directory.
  kRecording,
  kLiveRecording,  // A JVM holds its lock.
  kForeign,        // Something that heapreel did not make, and never removes.
};

DirectoryState inspect_directory(const std::string& path);

// Removes a recording's own files, and leaves the directory. Throws Error.
void remove_recording(const std::string& path);

}  // namespace heapreel::format
