// Runs in signal handlers.

#include "preload/interpose/signal_chain.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "memory/live_memory.h"
#include "preload/interpose/interpose.h"

// glibc's own sigaction, past any interposer.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);
extern "C" [[gnu::visibility("hidden")]] void heapreel_fault_entry(int signal, siginfo_t* info, void* context);

namespace heapreel::preload {
namespace {

using Action = struct sigaction;

// A new action goes in the next slot, so that a fault on another thread never reads half of one.
std::array<Action, 16> actions;
std::atomic<unsigned> actions_set = 0;
std::atomic<const Action*> program_action = nullptr;
// libjsig keeps HotSpot's handler in place and chains later ones itself, without touching the kernel.
bool libjsig_follows = false;
bool has_first_place = false;
Replaceable<FaultHandler> fault_handler;

void set_program_action(const Action& action);

// What fault_entry.S is to do once it is back on the thread's stack.
struct Onward {
  void (*handler)(int, siginfo_t*, void*);
  SignalBits to_unblock;
};

Onward pass_to_program(const siginfo_t& info, const ucontext_t& context) {
  const Action action = *program_action.load();
  const bool is_fault = info.si_code > 0;
  if (action.sa_handler == SIG_IGN && !is_fault) return {};
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    // A fault comes again when the instruction is retried.
    const Action fatal{};
    __sigaction(SIGSEGV, &fatal, nullptr);
    if (!is_fault) raise(SIGSEGV);
    return {};
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) set_program_action(Action{});
  // HotSpot's handler blocks all of these itself, so its faults cost no system call.
  return {action.sa_sigaction, kHeldSignals & ~bits_of(action.sa_mask) & ~bits_of(context.uc_sigmask)};
}

bool handle(RecordingState& state, Address address, ucontext_t& context) {
  const Replaceable<FaultHandler>::Use handler(fault_handler);
  // A jump into the heap faults too, and opening the page would not end that.
  if (state.heap().contains(Address(context.uc_mcontext.gregs[REG_RIP]))) return false;
  return handler ? handler->handle(address, context) : state.open_after_fault(address);
}

// The kernel takes an alternate stack for free once the thread has left it, and would put the frame of a nested fault
// over this one's. So it is turned off, until the return from the signal restores it.
bool handle_beside_alternate_stack(RecordingState& state, Address address, ucontext_t& context) {
  constexpr unsigned kDisarmsItself = 1U << 31;  // SS_AUTODISARM
  constexpr stack_t kNone = {.ss_flags = SS_DISABLE};
  const stack_t& stack = context.uc_stack;
  const bool is_in_use =
      Address::of(&context) - Address::of(stack.ss_sp) < stack.ss_size && (stack.ss_flags & kDisarmsItself) == 0;
  if (is_in_use) raw_syscall(SYS_sigaltstack, &kNone);
  const bool handled = handle(state, address, context);
  if (is_in_use && !handled) raw_syscall(SYS_sigaltstack, &stack);
  return handled;
}

bool handle_if_ours(const siginfo_t& info, ucontext_t& context) {
  RecordingState* const state = RecordingState::installed();
  const Address address = Address::of(info.si_addr);
  // Some releases of gVisor say that a protected page is not mapped.
  const bool is_page_fault = info.si_code == SEGV_ACCERR || info.si_code == SEGV_MAPERR;
  if (state == nullptr || !is_page_fault || !state->heap().contains(address)) return false;
  const int saved_errno = errno;
  const bool handled = handle_beside_alternate_stack(*state, address, context);
  errno = saved_errno;
  return handled;
}

void set_program_action(const Action& action) {
  Action& slot = actions[actions_set++ % actions.size()];
  slot = action;
  program_action = &slot;

  // SIGSEGV stays unblocked inside the handler, which probes memory: a fault while it is blocked is fatal.
  Action own = action;
  own.sa_sigaction = heapreel_fault_entry;
  own.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | (action.sa_flags & SA_ONSTACK);
  own.sa_mask = set_of((bits_of(action.sa_mask) | kHeldSignals) & ~bit_of(SIGSEGV));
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

extern "C" Onward heapreel_on_fault(int /*signal*/, const siginfo_t* info, ucontext_t* context) {
  if (info->si_code > 0 && memory::LiveMemory::recover(*context)) return {};
  return handle_if_ours(*info, *context) ? Onward() : pass_to_program(*info, *context);
}

void take_first_place_for_faults() {
  if (std::exchange(has_first_place, true)) return;
  libjsig_follows = real_dlsym()(scope_behind_interposers(), "JVM_begin_signal_setting") != nullptr;
  Action hotspot{};
  __sigaction(SIGSEGV, nullptr, &hotspot);
  set_program_action(hotspot);
}

bool is_first_for_faults() {
  Action current{};
  __sigaction(SIGSEGV, nullptr, &current);
  return current.sa_sigaction == heapreel_fault_entry;
}

void give_up_first_place_for_faults() {
  // A handler that came since passes faults on to ours.
  if (!is_first_for_faults()) return;
  __sigaction(SIGSEGV, program_action.load(), nullptr);
  has_first_place = false;
}

Replaceable<FaultHandler>& current_fault_handler() {
  return fault_handler;
}

bool exchange_fault_action(const KernelAction* action, KernelAction* old) {
  const Action* const current = program_action;
  KernelAction given;
  const auto is_bad = [&](const KernelAction* pointer) {
    return pointer != nullptr && !memory::LiveMemory().read(Address::of(pointer), &given, sizeof given);
  };
  if (current == nullptr || is_bad(old) || is_bad(action)) return false;
  const Action before = *current;
  if (action != nullptr) {
    Action wanted{
        .sa_mask = set_of(given.mask), .sa_flags = static_cast<int>(given.flags), .sa_restorer = given.restorer};
    wanted.sa_sigaction = given.handler;
    set_program_action(wanted);
  }
  if (old != nullptr) {
    *old = {before.sa_sigaction, static_cast<unsigned>(before.sa_flags), before.sa_restorer, bits_of(before.sa_mask)};
  }
  return true;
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
