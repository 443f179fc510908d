#pragma once

// A fault in a thread that blocks SIGSEGV kills the process, with no handler run and no word said. So in a process that
// has a JVM the kernel never gets a mask with SIGSEGV in it, while the program reads back the masks that it set.

#include <csignal>

namespace heapreel::preload {

// Takes effect for the calling thread, for handlers that are already set, and for every later mask and thread.
void keep_faults_deliverable();

// Says so on stderr if a thread has blocked SIGSEGV since before that. No other thread can change its mask.
void warn_of_deaf_threads();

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
