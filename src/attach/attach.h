#pragma once

#include <filesystem>
#include <optional>

#include "protocol/recorder_options.h"

namespace heapreel::attach {

// Paths are the caller's.
struct Attachment {
  std::filesystem::path recording;
  bool lasts_only_with_jvm = false;  // That name, not the recording.
  std::optional<uint64_t> epoch;     // Nothing if it is paused.
  std::optional<std::filesystem::path> stopped_recording;
  std::string warning;
};

// Starts a new recording in a running JVM, and returns once its first state is on disk. `output` replaces the options'
// own, and is chosen if there is none. Throws Error.
Attachment attach(int pid, const std::filesystem::path& library, protocol::RecorderOptions options,
                  const std::optional<std::string>& output);

// `output` with %p replaced.
std::optional<std::filesystem::path> output_path(const std::optional<std::string>& output, int pid);

}  // namespace heapreel::attach
