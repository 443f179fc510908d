// Runs in signal handlers.

#include "preload/interpose/signal_chain.h"

#include <array>
#include <cerrno>
#include <csignal>

#include "memory/live_memory.h"
#include "preload/interpose/interpose.h"
#include "preload/interpose/signal_masks.h"

// glibc's own sigaction, past any interposer.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);

namespace heapreel::preload {
namespace {

using Action = struct sigaction;

// A new action goes in the next slot, so that a fault on another thread never reads half of one.
std::array<Action, 16> actions;
std::atomic<unsigned> actions_set = 0;
std::atomic<const Action*> program_action = nullptr;
// libjsig keeps HotSpot's handler in place and chains later ones itself, without touching the kernel.
bool libjsig_follows = false;
std::atomic<FaultHandler*> fault_handler = nullptr;

void set_program_action(const Action& action);

void pass_to_program(int signal, siginfo_t* info, void* context) {
  const Action action = *program_action.load();
  const bool is_fault = info->si_code > 0;
  if (action.sa_handler == SIG_IGN && !is_fault) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A fault comes again when the instruction is retried.
    const Action fatal{};
    __sigaction(SIGSEGV, &fatal, nullptr);
    if (!is_fault) raise(SIGSEGV);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) set_program_action(Action{});
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void on_signal(int signal, siginfo_t* info, void* raw_context) {
  ucontext_t& context = *static_cast<ucontext_t*>(raw_context);
  if (info->si_code > 0 && memory::LiveMemory::recover(context)) return;
  if (FaultHandler* const handler = fault_handler; handler != nullptr && info->si_code == SEGV_ACCERR) {
    const int saved_errno = errno;
    const bool handled = handler->handle(Address::of(info->si_addr), context);
    errno = saved_errno;
    if (handled) return;
  }
  pass_to_program(signal, info, raw_context);
}

void set_program_action(const Action& action) {
  Action& slot = actions[actions_set++ % actions.size()];
  slot = action;
  program_action = &slot;

  // SIGSEGV stays unblocked inside the handler, which probes memory: a fault while it is blocked is fatal.
  Action own = action;
  own.sa_sigaction = on_signal;
  own.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | (action.sa_flags & SA_ONSTACK);
  sigdelset(&own.sa_mask, SIGSEGV);
  __sigaction(SIGSEGV, &own, nullptr);
}

bool is_intercepted(int signal) {
  return signal == SIGSEGV && program_action.load() != nullptr && !libjsig_follows;
}

// The variants of signal() differ only in their flags. Each reaches the kernel without calling sigaction.
sighandler_t set_handler(sighandler_t (*next)(int, sighandler_t), int signal, sighandler_t handler, unsigned flags) {
  if (signal != SIGSEGV || program_action.load() == nullptr || handler == SIG_ERR) return next(signal, handler);
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  Action old{};
  return sigaction(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

}  // namespace

void take_first_place_for_faults() {
  if (program_action.load() != nullptr) return;
  libjsig_follows = real_dlsym()(RTLD_NEXT, "JVM_begin_signal_setting") != nullptr;
  Action hotspot{};
  __sigaction(SIGSEGV, nullptr, &hotspot);
  set_program_action(hotspot);
}

void send_faults_to(FaultHandler& handler) {
  fault_handler = &handler;
}

HEAPREEL_INTERPOSE(int, sigaction, (int signal, const Action* action, Action* old)) {
  if (!is_intercepted(signal)) return set_deliverable_action(HEAPREEL_NEXT(sigaction), signal, action, old);
  const Action before = *program_action.load();
  if (action != nullptr) set_program_action(*action);
  if (old != nullptr) *old = before;
  return 0;
}

HEAPREEL_INTERPOSE(sighandler_t, signal, (int signal, sighandler_t handler)) {
  return set_handler(HEAPREEL_NEXT(signal), signal, handler, SA_RESTART);
}

HEAPREEL_INTERPOSE(sighandler_t, bsd_signal, (int signal, sighandler_t handler)) {
  return set_handler(HEAPREEL_NEXT(bsd_signal), signal, handler, SA_RESTART);
}

HEAPREEL_INTERPOSE(sighandler_t, sysv_signal, (int signal, sighandler_t handler)) {
  return set_handler(HEAPREEL_NEXT(sysv_signal), signal, handler, SA_RESETHAND | SA_NODEFER);
}

// What signal() compiles to in strict ISO C.
HEAPREEL_INTERPOSE(sighandler_t, __sysv_signal, (int signal, sighandler_t handler)) {
  return set_handler(HEAPREEL_NEXT(__sysv_signal), signal, handler, SA_RESETHAND | SA_NODEFER);
}

HEAPREEL_INTERPOSE(sighandler_t, sigset, (int signal, sighandler_t handler)) {
  if (signal != SIGSEGV || program_action.load() == nullptr) return HEAPREEL_NEXT(sigset)(signal, handler);
  Action old{};
  sigaction(signal, nullptr, &old);
  if (handler != SIG_HOLD) set_handler(HEAPREEL_NEXT(sigset), signal, handler, 0);
  sigset_t mask{};
  sigset_t old_mask{};
  sigaddset(&mask, signal);
  sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &mask, &old_mask);
  return sigismember(&old_mask, signal) == 1 ? SIG_HOLD : old.sa_handler;
}

}  // namespace heapreel::preload
