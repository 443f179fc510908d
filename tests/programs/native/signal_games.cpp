// Native code that blocks SIGSEGV or takes it over, and then writes to a critical array.

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "scenarios.h"

namespace scenarios {
namespace {

using Action = struct sigaction;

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
    return call(SIG_BLOCK, &all, nullptr) + write_and_unblock();
  });
  add_game("pthread_sigmask/restored", [](Function call) {
    sigset_t mask = all_signals();
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    const sigset_t none{};
    pthread_sigmask(SIG_SETMASK, &none, &mask);
    const int in_between = blocks_faults();
    return 100 * in_between + call(SIG_SETMASK, &mask, nullptr) + write_and_unblock();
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
  add_wait("sigsuspend", [](Function call, const sigset_t* mask) { return call(mask); });
  add_wait("ppoll/masked", [](Function call, const sigset_t* mask) { return call(nullptr, 0L, nullptr, mask); });
  add_wait("pselect/masked",
           [](Function call, const sigset_t* mask) { return call(0, nullptr, nullptr, nullptr, nullptr, mask); });
  add_wait("epoll_pwait/masked", [](Function call, const sigset_t* mask) {
    epoll_event event{};
    return call(epoll_create1(0), &event, 1, -1, mask);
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

}  // namespace

void add_signal_games() {
  add_masks();
  add_temporary_masks();
  add_takeovers();
}

}  // namespace scenarios
