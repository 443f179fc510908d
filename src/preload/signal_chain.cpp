// Runs in signal handlers.

#include "preload/signal_chain.h"

#include <array>
#include <cerrno>
#include <csignal>

#include "memory/live_memory.h"
#include "preload/fault_handler.h"
#include "preload/interpose.h"

// glibc's own sigaction, past any interposer.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);

namespace heapreel::preload {
namespace {

using Action = struct sigaction;

constinit Next<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit Next<sighandler_t(int, sighandler_t)> next_signal("signal");

// A new action goes in the next slot, so that a fault on another thread never reads half of one.
std::array<Action, 16> actions;
std::atomic<unsigned> actions_set = 0;
std::atomic<const Action*> program_action = nullptr;
// libjsig keeps HotSpot's handler in place and chains later ones itself, without touching the kernel.
bool libjsig_follows = false;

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
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context) : action.sa_handler(signal);
}

void on_signal(int signal, siginfo_t* info, void* raw_context) {
  ucontext_t& context = *static_cast<ucontext_t*>(raw_context);
  if (info->si_code > 0 && memory::LiveMemory::recover(context)) return;
  if (FaultHandler* const handler = FaultHandler::installed(); handler != nullptr && info->si_code == SEGV_ACCERR) {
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

}  // namespace

void take_first_place_for_faults() {
  if (program_action.load() != nullptr) return;
  libjsig_follows = real_dlsym()(RTLD_NEXT, "JVM_begin_signal_setting") != nullptr;
  next_sigaction.get();
  next_signal.get();
  Action hotspot{};
  __sigaction(SIGSEGV, nullptr, &hotspot);
  set_program_action(hotspot);
}

}  // namespace heapreel::preload

HEAPREEL_EXPORT int sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept {
  using namespace heapreel::preload;
  if (!is_intercepted(signal)) return next_sigaction.get()(signal, action, old);
  const Action before = *program_action.load();
  if (action != nullptr) set_program_action(*action);
  if (old != nullptr) *old = before;
  return 0;
}

HEAPREEL_EXPORT sighandler_t signal(int signal, sighandler_t handler) noexcept {
  using namespace heapreel::preload;
  if (!is_intercepted(signal)) return next_signal.get()(signal, handler);
  const sighandler_t before = program_action.load()->sa_handler;
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  set_program_action(action);
  return before;
}
