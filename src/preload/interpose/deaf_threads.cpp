// Only a thread itself can change its mask, and a deaf one has most likely blocked every signal that it can. So it is
// sent the one that glibc keeps from being blocked, in order to carry setuid() to all threads.

#include "preload/interpose/deaf_threads.h"

#include <unistd.h>

#include <cerrno>

#include "memory/live_memory.h"
#include "preload/interpose/own_threads.h"
#include "preload/interpose/signal_masks.h"
#include "preload/interpose/syscall_interposer.h"

namespace heapreel::preload {
namespace {

constexpr long kSetIdSignal = __SIGRTMIN + 1;

KernelAction set_id_action;

void on_set_id_signal(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_QUEUE) return set_id_action.handler(signal, info, context);
  make_deliverable(static_cast<ucontext_t*>(context)->uc_sigmask);
}

// For good, as a signal may stay pending for any time.
bool share_set_id_signal() {
  raw_syscall(SYS_rt_sigaction, kSetIdSignal, nullptr, &set_id_action, sizeof(SignalBits));
  KernelAction shared = set_id_action;
  shared.handler = on_set_id_signal;
  return (shared.flags & SA_SIGINFO) != 0 &&
         raw_syscall(SYS_rt_sigaction, kSetIdSignal, &shared, nullptr, sizeof(SignalBits)) == 0;
}

bool send_set_id_signal(long thread) {
  static const bool is_shared = share_set_id_signal();
  if (!is_shared) return false;
  siginfo_t info{};
  info.si_code = SI_QUEUE;
  const long result = raw_syscall(SYS_rt_tgsigqueueinfo, long{getpid()}, thread, kSetIdSignal, &info);
  return result == 0 || result == -ESRCH;
}

// These calls put another mask in place while they wait, so the thread's own cannot be seen.
bool hides_its_mask(long thread) {
  const ThreadActivity activity = activity_of_thread(thread);
  if (activity.call == SYS_pselect6)
    return static_cast<bool>(memory::LiveMemory().pointer(Address::of(activity.arguments[5])));
  const std::optional<size_t> mask = mask_argument(activity.call);
  return activity.call == SYS_rt_sigtimedwait || (mask && activity.arguments[*mask] != nullptr);
}

// glibc blocks everything for an instant as any thread starts or ends, and so does many a signal handler.
bool keeps_blocking(long thread, SignalBits signals, int looks) {
  for (; (mask_of_thread(thread) & signals) == signals; usleep(2000)) {
    if (--looks == 0) return true;
  }
  return false;
}

long find_thread_that_blocks(SignalBits signals) {
  // Long enough for a thread that is waiting for a core.
  constexpr int kLooks = 250;
  for (const long thread : own_threads()) {
    if (keeps_blocking(thread, signals, kLooks)) return thread;
  }
  return 0;
}

}  // namespace

long reach_deaf_threads() {
  for (const long thread : own_threads()) {
    const bool is_deaf = keeps_blocking(thread, bit_of(SIGSEGV), 2);
    if ((!is_deaf && !hides_its_mask(thread)) || send_set_id_signal(thread)) continue;
    if (is_deaf && (mask_of_thread(thread) & bit_of(kSetIdSignal)) == 0) return thread;
  }
  return 0;
}

long find_deaf_thread() {
  return find_thread_that_blocks(bit_of(SIGSEGV));
}

long find_unreachable_thread() {
  return find_thread_that_blocks(bit_of(SIGSEGV) | bit_of(kSetIdSignal));
}

}  // namespace heapreel::preload
