#pragma once

// A fault in a thread that blocks SIGSEGV kills the process, with no handler run and no word said. So in a process that
// has a JVM the kernel never gets a mask with SIGSEGV in it, while the program reads back the masks that it set.

#include <csignal>
#include <cstring>

#include "preload/pages/held_signals.h"

namespace heapreel::preload {

// What rt_sigaction takes.
struct KernelAction {
  void (*handler)(int, siginfo_t*, void*) = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  SignalBits mask = 0;
};

inline SignalBits bits_of(const sigset_t& mask) {
  SignalBits bits = 0;
  std::memcpy(&bits, &mask, sizeof bits);
  return bits;
}

inline sigset_t set_of(SignalBits bits) {
  sigset_t mask{};
  std::memcpy(&mask, &bits, sizeof bits);
  return mask;
}

// Takes effect for the calling thread, for handlers that are already set, and for every later mask and thread.
void keep_faults_deliverable();

// For a mask that is about to become the calling thread's, past the interposers.
void make_deliverable(sigset_t& mask);

// These two follow a system call that has set a mask, or a signal's handler.
void follow_raw_mask_change(int how, const SignalBits* mask, SignalBits* old);
void keep_faults_deliverable_in_handler(int signal);

// A mask to hand to the kernel in place of `wanted`, which may be null.
class DeliverableMask {
 public:
  explicit DeliverableMask(const sigset_t* wanted);
  DeliverableMask(const DeliverableMask&) = delete;
  const sigset_t* get() const { return mask_; }

 private:
  sigset_t copy_;
  const sigset_t* mask_;
};

// Calls `set`, which is a sigaction, so that the handler runs with SIGSEGV deliverable.
int set_deliverable_action(int (*set)(int, const struct sigaction*, struct sigaction*), int signal,
                           const struct sigaction* action, struct sigaction* old);

}  // namespace heapreel::preload
