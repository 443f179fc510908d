#include "format/ending.h"

#include "format/small_file.h"

namespace heapreel::format {
namespace {

using Kind = Ending::Kind;

// In the order of the kinds.
constexpr std::array kNames = {
    "never-started", "running", "stopped-by-command", "recording-stopped", "exit", "out-of-memory", "crash", "killed"};

}  // namespace

const char* name_of(Kind kind) {
  return kNames[static_cast<size_t>(kind)];
}

Ending read_ending(const Recording& recording, bool live) {
  const std::string text = read_small_file(recording.path() + "/" + kEndingFile, kEndingSize);
  Ending ending{Kind::kRunning};
  for (size_t index = 0; index < kNames.size(); ++index) {
    const std::string line = std::string(kNames[index]) + '\n';
    if (!text.starts_with(line)) continue;
    ending = {static_cast<Kind>(index), text.substr(line.size(), text.find('\n', line.size()) - line.size())};
  }
  if (ending.kind != Kind::kRunning) return ending;
  if (recording.complete()) return {Kind::kExit};
  if (!recording.epochs().empty() && recording.epochs().back().cause == Cause::kCrash) return {Kind::kCrash};
  return {live ? Kind::kRunning : Kind::kKilled};
}

}  // namespace heapreel::format
