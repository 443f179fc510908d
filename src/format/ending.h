#pragma once

// How a run ended.
//
// The ending file is kEndingSize bytes of text: a kind's name, a newline, a reason, a newline, then spaces. The
// recorder writes over it in place, which needs no room on a full disk.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heapreel::format {

inline constexpr const char* kEndingFile = "ending";
inline constexpr size_t kEndingSize = 512;

struct Ending {
  enum class Kind : uint8_t {
    kNeverStarted,
    kRunning,
    kStoppedByCommand,
    kFailed,  // The recorder could not go on.
    kExit,
    kOutOfMemory,
    kCrash,
    kKilled,  // Never written: the file says kRunning, and no JVM holds the recording.
  };

  Kind kind{};
  std::string reason;  // For kFailed.
};

// Safe in the handler.
const char* name_of(Ending::Kind kind);

std::string encode_ending(const Ending& ending);

// Nothing unless the text is that of an ending file.
std::optional<Ending> parse_ending(std::string_view text);

}  // namespace heapreel::format
