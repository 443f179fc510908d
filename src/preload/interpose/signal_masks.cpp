// The interposers here run in signal handlers, and cancelled threads unwind through them: see scratch_memory.h.

#include "preload/interpose/signal_masks.h"

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "preload/interpose/interpose.h"

// glibc's own sigaction, past any interposer.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);
// Not null in a program that is linked to a JVM.
extern "C" [[gnu::weak, gnu::visibility("default")]] int JNI_GetCreatedJavaVMs(void*, int, int*);

namespace heapreel::preload {
namespace {

using Action = struct sigaction;

std::atomic<bool> is_active = false;
// Whether the program believes that this thread blocks SIGSEGV.
[[gnu::tls_model("initial-exec")]] thread_local bool seems_blocked = false;
// For each signal, the handler whose mask lost SIGSEGV, if any.
std::array<std::atomic<sighandler_t>, NSIG> handlers_that_seem_to_block;

bool has_faults(const sigset_t* mask) {
  return mask != nullptr && sigismember(mask, SIGSEGV) == 1;
}

bool strip_faults(sigset_t& mask) {
  return is_active && has_faults(&mask) && sigdelset(&mask, SIGSEGV) == 0;
}

// For a mask that came from somewhere that is not interposed.
void adopt_kernel_mask() {
  if ((change_kernel_mask(SIG_UNBLOCK, bit_of(SIGSEGV)) & bit_of(SIGSEGV)) != 0) seems_blocked = true;
}

void* get_mask_of_attributes = nullptr;

[[gnu::constructor]] void find_optional_functions() {
  get_mask_of_attributes = real_dlsym()(RTLD_NEXT, "pthread_attr_getsigmask_np");
  dlerror();
}

[[gnu::constructor]] void start_early_if_linked_to_jvm() {
  if (JNI_GetCreatedJavaVMs != nullptr) keep_faults_deliverable();
}

using SetMask = int (*)(int, const sigset_t*, sigset_t*);

[[gnu::noinline]] int change_copy_of_mask(SetMask next, int how, const sigset_t* mask, sigset_t* old) {
  const bool names_faults = has_faults(mask);
  sigset_t before;
  if (const int failure = next(how, how == SIG_UNBLOCK ? mask : DeliverableMask(mask).get(), &before)) return failure;
  if (has_faults(&before)) {
    seems_blocked = true;
    adopt_kernel_mask();
  }
  if (seems_blocked) sigaddset(&before, SIGSEGV);
  if (mask != nullptr && (names_faults || how == SIG_SETMASK)) seems_blocked = names_faults && how != SIG_UNBLOCK;
  if (old != nullptr) std::memcpy(old, &before, sizeof(SignalBits));
  return 0;
}

// HotSpot's handler unblocks signals, maybe on a small alternate stack, so that much takes none of it.
int change_mask(SetMask next, int how, const sigset_t* mask, sigset_t* old) {
  if (!is_active) return next(how, mask, old);
  if (how != SIG_UNBLOCK || old != nullptr) return change_copy_of_mask(next, how, mask, old);
  if (has_faults(mask)) seems_blocked = false;
  return next(how, mask, old);
}

// The BSD calls take the first 32 signals as an int.
int change_short_mask(int how, int bits) {
  sigset_t mask{};
  sigset_t old{};
  std::memcpy(&mask, &bits, sizeof bits);
  if (sigprocmask(how, &mask, &old) != 0) return -1;
  std::memcpy(&bits, &old, sizeof bits);
  return bits;
}

int change_one(int how, int signal) {
  sigset_t mask{};
  return sigaddset(&mask, signal) != 0 ? -1 : sigprocmask(how, &mask, nullptr);
}

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
};

void* start_seeming_blocked(void* raw_start) {
  adopt_kernel_mask();
  seems_blocked = true;
  const ThreadStart start = *static_cast<ThreadStart*>(raw_start);
  std::free(raw_start);
  return start.routine(start.argument);
}

bool would_start_blocked(const pthread_attr_t* attributes) {
  sigset_t mask{};
  // glibc has it from 2.32.
  using GetMask = int (*)(const pthread_attr_t*, sigset_t*);
  const auto get_mask = reinterpret_cast<GetMask>(get_mask_of_attributes);
  if (attributes == nullptr || get_mask == nullptr || get_mask(attributes, &mask) != 0) {
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  }
  return has_faults(&mask);
}

// glibc runs a SIGEV_THREAD timer's callback with all signals blocked. A callback may outlive its timer, so what stands
// in for it belongs to the function, for good.
using TimerCallback = void (*)(sigval);
constexpr size_t kMostTimerCallbacks = 64;
std::array<std::atomic<TimerCallback>, kMostTimerCallbacks> timer_callbacks;

template <size_t kSlot>
void run_timer_callback(sigval value) {
  if (is_active) adopt_kernel_mask();
  timer_callbacks[kSlot].load()(value);
}

template <size_t... kSlots>
TimerCallback stand_in_for(TimerCallback callback, std::index_sequence<kSlots...> /*slots*/) {
  static constexpr std::array kStandIns = {run_timer_callback<kSlots>...};
  for (size_t slot = 0; slot < kStandIns.size(); ++slot) {
    TimerCallback held = nullptr;
    if (timer_callbacks[slot].compare_exchange_strong(held, callback) || held == callback) return kStandIns[slot];
  }
  return callback;
}

}  // namespace

void keep_faults_deliverable() {
  adopt_kernel_mask();
  if (is_active.exchange(true)) return;
  for (int signal = 1; signal < NSIG; ++signal) keep_faults_deliverable_in_handler(signal);
}

void make_deliverable(sigset_t& mask) {
  if (strip_faults(mask)) seems_blocked = true;
}

void follow_raw_mask_change(int how, const SignalBits* mask, SignalBits* old) {
  if (!is_active) return;
  const bool seemed_blocked = seems_blocked;
  if (mask != nullptr) {
    if (how == SIG_SETMASK || (how == SIG_UNBLOCK && (*mask & bit_of(SIGSEGV)) != 0)) seems_blocked = false;
    if (how != SIG_UNBLOCK) adopt_kernel_mask();
  }
  if (old != nullptr && seemed_blocked) *old |= bit_of(SIGSEGV);
}

void keep_faults_deliverable_in_handler(int signal) {
  const int saved_errno = errno;
  if (Action action{}; is_active && __sigaction(signal, nullptr, &action) == 0 && has_faults(&action.sa_mask)) {
    set_deliverable_action(__sigaction, signal, &action, nullptr);
  }
  errno = saved_errno;
}

DeliverableMask::DeliverableMask(const sigset_t* wanted) : mask_(wanted) {
  if (!is_active || !has_faults(wanted)) return;
  sigemptyset(&copy_);
  std::memcpy(&copy_, wanted, sizeof(SignalBits));
  sigdelset(&copy_, SIGSEGV);
  mask_ = &copy_;
}

int set_deliverable_action(int (*set)(int, const Action*, Action*), int signal, const Action* action, Action* old) {
  if (!is_active || signal == SIGSEGV || signal < 1 || signal >= NSIG) return set(signal, action, old);
  Action own = action != nullptr ? *action : Action{};
  const bool blocks_faults = has_faults(&own.sa_mask) && own.sa_handler != SIG_DFL;
  if (blocks_faults) sigdelset(&own.sa_mask, SIGSEGV);
  if (set(signal, action != nullptr ? &own : nullptr, old) != 0) return -1;
  std::atomic<sighandler_t>& noted = handlers_that_seem_to_block[signal];
  if (old != nullptr && old->sa_handler != SIG_DFL && old->sa_handler == noted) sigaddset(&old->sa_mask, SIGSEGV);
  if (action != nullptr) noted = blocks_faults ? own.sa_handler : SIG_DFL;
  return 0;
}

HEAPREEL_INTERPOSE(int, pthread_sigmask, (int how, const sigset_t* mask, sigset_t* old)) {
  return change_mask(HEAPREEL_NEXT(pthread_sigmask), how, mask, old);
}

HEAPREEL_INTERPOSE(int, sigprocmask, (int how, const sigset_t* mask, sigset_t* old)) {
  return change_mask(HEAPREEL_NEXT(sigprocmask), how, mask, old);
}

HEAPREEL_INTERPOSE(int, sigsuspend, (const sigset_t* mask)) {
  return HEAPREEL_NEXT(sigsuspend)(DeliverableMask(mask).get());
}

HEAPREEL_INTERPOSE(int, sigblock, (int bits)) {
  return change_short_mask(SIG_BLOCK, bits);
}

HEAPREEL_INTERPOSE(int, sigsetmask, (int bits)) {
  return change_short_mask(SIG_SETMASK, bits);
}

HEAPREEL_INTERPOSE(int, sighold, (int signal)) {
  return change_one(SIG_BLOCK, signal);
}

HEAPREEL_INTERPOSE(int, sigrelse, (int signal)) {
  return change_one(SIG_UNBLOCK, signal);
}

// These two end in a jump, so a context that is saved resumes in the program.
HEAPREEL_INTERPOSE(int, setcontext, (ucontext_t * context)) {
  if (context != nullptr) strip_faults(context->uc_sigmask);
  return HEAPREEL_NEXT(setcontext)(context);
}

HEAPREEL_INTERPOSE(int, swapcontext, (ucontext_t * saved, ucontext_t* context)) {
  if (context != nullptr && context != saved) strip_faults(context->uc_sigmask);
  return HEAPREEL_NEXT(swapcontext)(saved, context);
}

HEAPREEL_INTERPOSE(int, timer_create, (clockid_t clock, const sigevent* event, timer_t* timer)) {
  if (event == nullptr || event->sigev_notify != SIGEV_THREAD) return HEAPREEL_NEXT(timer_create)(clock, event, timer);
  sigevent own = *event;
  own.sigev_notify_function = stand_in_for(own.sigev_notify_function, std::make_index_sequence<kMostTimerCallbacks>());
  return HEAPREEL_NEXT(timer_create)(clock, &own, timer);
}

HEAPREEL_INTERPOSE(int, pthread_create,
                   (pthread_t * thread, const pthread_attr_t* attributes, void* (*routine)(void*), void* argument)) {
  const auto next = HEAPREEL_NEXT(pthread_create);
  if (!is_active || !would_start_blocked(attributes)) return next(thread, attributes, routine, argument);
  auto* const start = static_cast<ThreadStart*>(std::malloc(sizeof(ThreadStart)));
  if (start == nullptr) return EAGAIN;
  *start = {routine, argument};
  const int failure = next(thread, attributes, start_seeming_blocked, start);
  if (failure != 0) std::free(start);
  return failure;
}

}  // namespace heapreel::preload
