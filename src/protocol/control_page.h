#pragma once

// How `heapreel attach`, `start`, `stop` and `mark` reach a recorder: through a memfd that it maps and keeps open, and
// that they open as /proc/PID/fd/N. That crosses namespaces, needs no file system, and lets the kernel decide who may.
//
// A client holds an exclusive flock on the memfd, fills in the request, sets kAsked and posts `wake`. The recorder
// swaps kAsked for kTaken, does the work, fills in the answer and sets kAnswered. Until it is taken, a client may
// withdraw a request by swapping kAsked for kIdle.

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/wake.h"

namespace heapreel::protocol {

inline constexpr const char* kControlName = "heapreel-control";
inline constexpr uint32_t kControlVersion = 3;
inline constexpr size_t kMaxMarkBytes = 1024;
inline constexpr size_t kMaxArgumentBytes = 32 << 10;

enum class ControlVerb : uint32_t { kStart = 1, kStop = 2, kMark = 3, kAttach = 4 };

struct ControlReply {
  std::optional<uint64_t> epoch;  // The state that was cut, which is on disk. Nothing if none had to be.
  std::string warning;            // What the recording goes on without.
  // For kAttach, by the JVM's names: the new recording, and the one that was stopped for it, if any.
  std::string recording;
  std::string stopped_recording;
};

enum class ControlOutcome : uint32_t {
  kDone = 1,
  kAlreadySo = 2,
  kRefused = 3,
};

// The other side may write anything here at any time.
template <size_t kCapacity>
struct SharedText {
  uint32_t size;
  std::array<char, kCapacity> bytes;

  void set(std::string_view text) { size = text.copy(bytes.data(), kCapacity); }
  std::string get() const { return {bytes.data(), std::min<size_t>(size, kCapacity)}; }
};

struct ControlPage {
  enum Phase : uint32_t { kIdle = 0, kAsked = 1, kTaken = 2, kAnswered = 3 };

  std::atomic<uint32_t> version;  // 0 until the rest is ready.
  int32_t pid;                    // As the JVM knows it. A process that it forks has the memfd too.
  Wake wake;
  std::atomic<Phase> phase;

  ControlVerb verb;
  SharedText<kMaxArgumentBytes> argument;  // A mark's name, or else RecorderOptions.

  ControlOutcome outcome;
  uint64_t epoch;          // For kDone.
  SharedText<1024> cause;  // For kRefused, and else the reply's warning.
  SharedText<4096> recording;
  SharedText<4096> stopped_recording;
};

}  // namespace heapreel::protocol
