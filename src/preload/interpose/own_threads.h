#pragma once

// What /proc tells of this process's threads.

#include <array>
#include <optional>
#include <vector>

#include "preload/pages/held_signals.h"

namespace heapreel::preload {

// By the kernel's ids. io_uring's workers are left out, as they run none of the process's code.
std::vector<long> own_threads();
// Empty once the thread has ended.
SignalBits mask_of_thread(long thread);

struct ThreadActivity {
  enum class Kind { kUnknown, kRunning, kWaiting, kInCall };

  Kind kind = Kind::kUnknown;
  // For kInCall: the system call that it waits in.
  long call = -1;
  std::array<void*, 6> arguments{};
};

ThreadActivity activity_of_thread(long thread);

}  // namespace heapreel::preload
