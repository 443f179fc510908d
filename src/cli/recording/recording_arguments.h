#pragma once

// What the commands that make and control recordings have in common.

#include <filesystem>

#include "cli/command.h"
#include "protocol/recorder_options.h"

namespace heapreel::cli {

// The options that can also be added to a running recording.
void declare_probe_options(Usage& usage, protocol::RecorderOptions& typed);

// Those of `record` and `attach`.
class RecordingArguments {
 public:
  void declare(Usage& usage);

  // The command line goes on top of what the environment already asks for. Throws Error.
  protocol::RecorderOptions options() const;
  // Nothing if neither names one.
  std::optional<std::string> output() const;

 private:
  std::optional<std::string> output_;
  std::optional<std::string> interval_;
  std::optional<std::string> overhead_;
  std::optional<std::string> max_size_;
  protocol::RecorderOptions flags_;
};

inline constexpr const char* kPidHelp = "The JVM's process id as seen from here, also if it runs in a container";

// Both throw Error.
int parse_pid(const std::string& text);
std::filesystem::path find_library();

}  // namespace heapreel::cli
