#include "format/ending.h"

#include <array>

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

std::string encode_ending(const Ending& ending) {
  std::string text = (name_of(ending.kind) + ('\n' + ending.reason)).substr(0, kEndingSize - 1) + '\n';
  text.resize(kEndingSize, ' ');
  return text;
}

std::optional<Ending> parse_ending(std::string_view text) {
  for (size_t index = 0; index < kNames.size(); ++index) {
    const std::string line = std::string(kNames[index]) + '\n';
    if (!text.starts_with(line)) continue;
    text.remove_prefix(line.size());
    return Ending{static_cast<Kind>(index), std::string(text.substr(0, text.find('\n')))};
  }
  return std::nullopt;
}

}  // namespace heapreel::format
