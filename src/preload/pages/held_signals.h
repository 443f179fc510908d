#pragma once

#include <sys/syscall.h>

#include <csignal>
#include <cstdint>

#include "preload/pages/raw_syscall.h"

namespace heapreel::preload {

// A mask as the kernel has it: the first word of a sigset_t.
using SignalBits = uint64_t;

constexpr SignalBits bit_of(int signal) {
  return SignalBits{1} << (signal - 1);
}

// Returns the mask as it was. Safe in the handler.
inline SignalBits change_kernel_mask(long how, SignalBits mask) {
  SignalBits before = 0;
  raw_syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
  return before;
}

// What a thread holds back while it is at the gate: a handler that wrote to the heap there would wait for its own
// thread. Left out are the signals that an instruction raises, glibc's two, and those that cannot be blocked.
inline constexpr SignalBits kHeldSignals =
    ~(bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGFPE) | bit_of(SIGTRAP) | bit_of(SIGSYS) |
      bit_of(__SIGRTMIN) | bit_of(__SIGRTMIN + 1) | bit_of(SIGKILL) | bit_of(SIGSTOP));

}  // namespace heapreel::preload
