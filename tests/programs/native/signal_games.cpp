// Native code that blocks SIGSEGV or takes it over, and then writes to a critical array.

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <semaphore>
#include <thread>
#include <vector>

#include "scenarios.h"

namespace scenarios {
namespace {

using Action = struct sigaction;

// What the system calls take, and libc's functions ignore.
constexpr size_t kMaskSize = 8;

struct KernelAction {
  void (*handler)(int);
  unsigned long flags;
  void (*restorer)();
  uint64_t mask;
};

// Far enough into the array that nothing else opens its page.
volatile char* target = nullptr;

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

int blocks_faults() {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, SIGSEGV);
}

void write_to_target(int /*signal*/ = 0) {
  *target = 1;
}

// Runs `body` on a thread that the JVM does not know, with no signal blocked.
void add_game(const std::string& names, const std::function<int(Function)>& body) {
  add("signals", names, [=](Function call, char* array) {
    target = array + 100'000;
    int result = 0;
    std::thread([&] {
      const sigset_t none{};
      pthread_sigmask(SIG_SETMASK, &none, nullptr);
      result = body(call);
    }).join();
    return result;
  });
}

// The result's digits are what the thread believes of SIGSEGV: once blocked, and once unblocked again.
int write_and_unblock() {
  write_to_target();
  const int while_blocked = blocks_faults();
  const sigset_t all = all_signals();
  pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  return 10 * while_blocked + blocks_faults();
}

int write_on_new_thread(const pthread_attr_t* attributes) {
  static int result = 0;
  pthread_t thread{};
  cut();
  pthread_create(
      &thread, attributes, [](void*) -> void* { return &(result = write_and_unblock()); }, nullptr);
  pthread_join(thread, nullptr);
  return result;
}

// Leaves SIGUSR1 pending, and returns a mask that lets only it through.
sigset_t prepare_pending_write() {
  Action action{};
  action.sa_handler = write_to_target;
  sigaction(SIGUSR1, &action, nullptr);
  sigset_t mask{};
  sigaddset(&mask, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  raise(SIGUSR1);
  mask = all_signals();
  sigdelset(&mask, SIGUSR1);
  return mask;
}

void add_masks() {
  add_game("pthread_sigmask sigprocmask", [](Function call) {
    const sigset_t all = all_signals();
    return call(SIG_BLOCK, &all, nullptr, kMaskSize) + write_and_unblock();
  });
  add_game("pthread_sigmask/restored", [](Function call) {
    sigset_t mask = all_signals();
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    const sigset_t none{};
    pthread_sigmask(SIG_SETMASK, &none, &mask);
    const int in_between = blocks_faults();
    return 100 * in_between + call(SIG_SETMASK, &mask, nullptr, kMaskSize) + write_and_unblock();
  });
  add_game("sigblock sigsetmask", [](Function call) { return call(~0) + write_and_unblock(); });
  add_game("sighold", [](Function call) { return call(SIGSEGV) + write_and_unblock(); });
  add_game("sigrelse", [](Function call) {
    const sigset_t all = all_signals();
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    return call(SIGSEGV) + write_and_unblock();
  });
  add_game("pthread_create", [](Function /*call*/) {
    const sigset_t all = all_signals();
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    return write_on_new_thread(nullptr);
  });
  add_game("pthread_attr_setsigmask_np", [](Function call) {
    const sigset_t all = all_signals();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    return call(&attributes, &all) + write_on_new_thread(&attributes);
  });
  add_game("sigaction/full-mask", [](Function call) {
    Action action{.sa_mask = all_signals()};
    action.sa_handler = write_to_target;
    call(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
    sigaction(SIGUSR1, nullptr, &action);
    return sigismember(&action.sa_mask, SIGSEGV);
  });
}

// Each call ends with EINTR, once the handler has run under the call's mask.
void add_temporary_masks() {
  const auto add_wait = [](const std::string& names, const std::function<int(Function, const sigset_t*)>& wait) {
    add_game(names, [=](Function call) {
      const sigset_t mask = prepare_pending_write();
      return wait(call, &mask) == -1 && errno == EINTR ? 0 : -1;
    });
  };
  add_wait("sigsuspend", [](Function call, const sigset_t* mask) { return call(mask, kMaskSize); });
  add_wait("ppoll/masked",
           [](Function call, const sigset_t* mask) { return call(nullptr, 0L, nullptr, mask, kMaskSize); });
  add_wait("pselect/masked",
           [](Function call, const sigset_t* mask) { return call(0, nullptr, nullptr, nullptr, nullptr, mask); });
  add_wait("syscall/pselect6", [](Function call, const sigset_t* mask) {
    const std::pair mask_and_size(mask, kMaskSize);
    return call(long{SYS_pselect6}, 0, nullptr, nullptr, nullptr, nullptr, &mask_and_size);
  });
  add_wait("epoll_pwait/masked", [](Function call, const sigset_t* mask) {
    epoll_event event{};
    return call(epoll_create1(0), &event, 1, -1, mask, kMaskSize);
  });
}

// Masks that glibc hands to the kernel by itself.
void add_masks_of_glibc() {
  add_game("setcontext swapcontext", [](Function call) {
    std::vector<char> stack(64 << 10);
    ucontext_t back;
    ucontext_t deaf;
    getcontext(&deaf);
    deaf.uc_stack = {stack.data(), 0, stack.size()};
    deaf.uc_sigmask = all_signals();
    deaf.uc_link = &back;
    makecontext(
        &deaf, [] { write_to_target(); }, 0);
    if (call.address == dlsym(RTLD_DEFAULT, "swapcontext")) return call(&back, &deaf) + blocks_faults();
    getcontext(&back);
    return *target == 1 ? blocks_faults() : call(&deaf);
  });
  add_game("timer_create", [](Function call) {
    static std::binary_semaphore done(0);
    static int result = 0;
    sigevent event{.sigev_notify = SIGEV_THREAD};
    event.sigev_notify_function = [](sigval value) {
      result = value.sival_int + write_and_unblock();
      done.release();
    };
    event.sigev_value.sival_int = 700;
    timer_t timer{};
    const itimerspec at_once{.it_value = {0, 1}};
    if (call(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &at_once, nullptr) != 0) return -1;
    done.acquire();
    return result;
  });
}

void report_crash(int /*signal*/) {
  _exit(99);
}

// No Java code runs while the JVM's handler is displaced. Returns whether the new one reads back.
int write_under_own_handler(const std::function<void()>& install) {
  Action before{};
  Action during{};
  cut();
  sigaction(SIGSEGV, nullptr, &before);
  install();
  write_to_target();
  sigaction(SIGSEGV, &before, &during);
  return static_cast<int>(during.sa_handler == report_crash);
}

void add_takeovers() {
  add_game("signal bsd_signal sysv_signal __sysv_signal sigset", [](Function call) {
    return write_under_own_handler([&] { reinterpret_cast<decltype(&signal)>(call.address)(SIGSEGV, report_crash); });
  });
  add("", "sigaction/from-libc", [](Function /*call*/, char* array) {
    target = array + 100'000;
    void* const found = dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "sigaction");
    Action action{};
    action.sa_handler = report_crash;
    return write_under_own_handler([&] { reinterpret_cast<decltype(&sigaction)>(found)(SIGSEGV, &action, nullptr); });
  });
}

void add_raw_calls() {
  add_through_syscall({{"sigprocmask", SYS_rt_sigprocmask},
                       {"pthread_sigmask/restored", SYS_rt_sigprocmask},
                       {"sigsuspend", SYS_rt_sigsuspend},
                       {"ppoll/masked", SYS_ppoll},
                       {"epoll_pwait/masked", SYS_epoll_pwait}});
  add_game("syscall/full-mask", [](Function call) {
    Action with_restorer{};
    with_restorer.sa_handler = write_to_target;
    sigaction(SIGUSR1, &with_restorer, nullptr);
    KernelAction action{};
    syscall(SYS_rt_sigaction, SIGUSR1, nullptr, &action, kMaskSize);
    action.mask = ~uint64_t{0};
    return call(long{SYS_rt_sigaction}, SIGUSR1, &action, nullptr, kMaskSize) + raise(SIGUSR1);
  });
  add("", "syscall/takeover", [](Function /*call*/, char* array) {
    target = array + 100'000;
    return write_under_own_handler([] {
      KernelAction action{};
      syscall(SYS_rt_sigaction, SIGSEGV, nullptr, &action, kMaskSize);
      action.handler = report_crash;
      syscall(SYS_rt_sigaction, SIGSEGV, &action, nullptr, kMaskSize);
    });
  });
  add("refused", "syscall/wild-mask", [](Function call, char* /*array*/) {
    return call(long{SYS_rt_sigprocmask}, SIG_BLOCK, 8192L, nullptr, kMaskSize);
  });
  add("refused", "syscall/wild-action",
      [](Function call, char* /*array*/) { return call(long{SYS_rt_sigaction}, SIGSEGV, 8192L, nullptr, kMaskSize); });
}

}  // namespace

void add_signal_games() {
  add_masks();
  add_temporary_masks();
  add_masks_of_glibc();
  add_takeovers();
  add_raw_calls();
}

}  // namespace scenarios
