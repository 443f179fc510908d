// Only a thread itself can change its mask, and a deaf one has most likely blocked every signal that it can. So it is
// sent the one that glibc keeps from being blocked, in order to carry setuid() to all threads.

#include "preload/interpose/deaf_threads.h"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "preload/interpose/signal_masks.h"
#include "preload/pages/complain.h"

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

// The number after `label` in one of the thread's files, or 0.
uint64_t number_in(const std::string& thread, const char* file, std::string_view label, int base) {
  FILE* const lines = std::fopen(("/proc/self/task/" + thread + "/" + file).c_str(), "re");
  if (lines == nullptr) return 0;
  uint64_t number = 0;
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), lines) != nullptr;) {
    if (std::string_view(line.data()).starts_with(label)) number = std::strtoull(&line[label.size()], nullptr, base);
  }
  std::fclose(lines);
  return number;
}

// These calls put another mask in place while they wait, so the thread's own cannot be seen.
bool hides_its_mask(const std::string& thread) {
  const uint64_t call = number_in(thread, "syscall", "", 10);
  return call == SYS_rt_sigtimedwait || call == SYS_rt_sigsuspend;
}

}  // namespace

void reach_deaf_threads() {
  DIR* const threads = opendir("/proc/self/task");
  if (threads == nullptr) return;
  while (const dirent* const thread = readdir(threads)) {
    if (thread->d_name[0] == '.') continue;
    const SignalBits mask = number_in(thread->d_name, "status", "SigBlk:", 16);
    const bool is_deaf = (mask & bit_of(SIGSEGV)) != 0;
    if (!is_deaf && !hides_its_mask(thread->d_name)) continue;
    if (send_set_id_signal(std::strtol(thread->d_name, nullptr, 10))) continue;
    // glibc blocks everything for an instant, as any thread starts or ends.
    if (!is_deaf || (mask & bit_of(kSetIdSignal)) != 0) continue;
    complain({"thread ", thread->d_name, " blocked SIGSEGV before the JVM was loaded"}, Trouble::kDeafThread);
    break;
  }
  closedir(threads);
}

}  // namespace heapreel::preload
