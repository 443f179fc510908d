#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstdint>

#include "preload/pages/raw_syscall.h"

namespace heapreel::preload {

// Sleeps if `word` still holds `expected`, and may wake early. Both are safe in the handler.
inline void futex_wait(std::atomic<uint32_t>& word, uint32_t expected) {
  raw_syscall(SYS_futex, &word, long{FUTEX_WAIT_PRIVATE}, long{expected});
}

inline void futex_wake(std::atomic<uint32_t>& word, int threads) {
  raw_syscall(SYS_futex, &word, long{FUTEX_WAKE_PRIVATE}, long{threads});
}

}  // namespace heapreel::preload
