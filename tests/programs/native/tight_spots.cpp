// Native code that writes to a critical array with little stack, under a hail of signals, or around a fork.

#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>
#include <vector>

#include "scenarios.h"

// glibc's own sigaction, past any interposer.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);

namespace scenarios {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kAmpleStack = 16 * kPage;
constexpr size_t kArrayPages = 140;
constexpr char kPaint = 0x5a;

volatile char* spot = nullptr;

void write_to_spot() {
  *spot = 1;
}

// Nothing above it can be read, and what lies below it shows any write.
class FencedStack {
 public:
  explicit FencedStack(size_t size) : size_(size) {
    mprotect(memory_ + kPage, kAmpleStack, PROT_READ | PROT_WRITE);
    std::memset(memory_ + kPage, kPaint, kAmpleStack);
  }
  stack_t get() const { return {top() - size_, 0, size_}; }
  size_t used() const {
    return top() - std::find_if(memory_ + kPage, top(), [](char byte) { return byte != kPaint; });
  }
  bool sufficed() const { return used() <= size_; }

 private:
  char* top() const { return memory_ + kPage + kAmpleStack; }

  size_t size_;
  char* memory_ =
      static_cast<char*>(mmap(nullptr, kAmpleStack + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

// A library's own SIGSEGV handler, which blocks nothing. It takes the faults of a thread that expects one.
class OwnHandler {
 public:
  static inline thread_local sigjmp_buf* escape = nullptr;
  static inline thread_local sigset_t* mask_in_handler = nullptr;

  OwnHandler() {
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    action.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
      if (escape == nullptr) return displaced_.sa_sigaction(signal, info, context);
      if (mask_in_handler != nullptr) pthread_sigmask(SIG_BLOCK, nullptr, mask_in_handler);
      // As HotSpot's handler does.
      const sigset_t none{};
      pthread_sigmask(SIG_UNBLOCK, &none, nullptr);
      siglongjmp(*escape, 1);
    };
    sigaction(SIGSEGV, &action, &displaced_);
  }
  OwnHandler(const OwnHandler&) = delete;
  ~OwnHandler() { sigaction(SIGSEGV, &displaced_, nullptr); }

 private:
  static inline struct sigaction displaced_;
};

void overflow_stack() {
  sigjmp_buf escape;
  OwnHandler::escape = &escape;
  if (sigsetjmp(escape, 1) == 0) {
    for (;;) *static_cast<volatile char*>(alloca(256)) = 0;
  }
  OwnHandler::escape = nullptr;
}

void use_as_alternate(const FencedStack& stack) {
  const stack_t description = stack.get();
  sigaltstack(&description, nullptr);
}

// What the kernel's frame and the handler take.
size_t stack_for_overflow() {
  // The first also binds the handler's imports.
  const std::array stacks = {FencedStack(kAmpleStack), FencedStack(kAmpleStack)};
  for (const FencedStack& stack : stacks) {
    use_as_alternate(stack);
    overflow_stack();
  }
  return std::max<size_t>(stacks[1].used() + 64, 2048);
}

void add_spot(const std::string& group, const std::string& name, const std::function<int(char*)>& body) {
  add(group, name, [=](Function /*call*/, char* array) {
    spot = array + 100'000;
    int result = 0;
    const OwnHandler handler;
    std::thread([&] {
      const sigset_t none{};
      pthread_sigmask(SIG_SETMASK, &none, nullptr);
      result = body(array);
    }).join();
    return result;
  });
}

void write_on(const FencedStack& stack) {
  ucontext_t caller;
  ucontext_t writer;
  getcontext(&writer);
  writer.uc_stack = stack.get();
  writer.uc_link = &caller;
  makecontext(&writer, write_to_spot, 0);
  cut();
  swapcontext(&caller, &writer);
}

void add_stacks() {
  add_spot("stacks", "alternate-stack", [](char* /*array*/) {
    const size_t size = stack_for_overflow();
    const FencedStack stack(size);
    use_as_alternate(stack);
    write_on(FencedStack(256));
    overflow_stack();
    return stack.sufficed() ? static_cast<int>(size) : -1;
  });
  add_spot("stacks", "write-on-alternate-stack", [](char* /*array*/) {
    const FencedStack stack(2 * stack_for_overflow() + 256);
    use_as_alternate(stack);
    struct sigaction action {};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = [](int) { write_to_spot(); };
    sigaction(SIGUSR1, &action, nullptr);
    cut();
    raise(SIGUSR1);
    overflow_stack();
    return stack.sufficed() ? 0 : -1;
  });
  add_spot("stacks", "small-stack", [](char* /*array*/) {
    const FencedStack stack(stack_for_overflow() + 256);
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
    write_on(stack);
    return stack.sufficed() ? 0 : -1;
  });
  add_spot("stacks", "mask-in-own-handler", [](char* /*array*/) {
    write_to_spot();
    use_as_alternate(FencedStack(kAmpleStack));
    sigset_t mask{};
    OwnHandler::mask_in_handler = &mask;
    sigaddset(&mask, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &mask, nullptr);
    overflow_stack();
    return 10 * sigismember(&mask, SIGHUP) + sigismember(&mask, SIGUSR1);
  });
}

// Any thread's handler writes to the array, even that of a thread which is inside the recorder.
int write_under_signals(char* array) {
  static char* pages = nullptr;
  static std::atomic<size_t> next_page = 0;
  pages = array;
  signal(SIGUSR1, [](int) { pages[next_page++ % kArrayPages * kPage] = 1; });
  std::vector<int> threads;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    threads.push_back(std::stoi(task.path().filename()));
  }
  {
    std::jthread writer([&](const std::stop_token& stop) {
      for (size_t page = 0; !stop.stop_requested(); ++page) array[page % kArrayPages * kPage] = 1;
    });
    const std::jthread sender([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        for (const int thread : threads) tgkill(getpid(), thread, SIGUSR1);
        pthread_kill(writer.native_handle(), SIGUSR1);
        usleep(100);
      }
    });
    for (int count = 0; count < 50; ++count) cut();
  }
  signal(SIGUSR1, SIG_IGN);
  for (size_t page = 0; page < kArrayPages; ++page) array[page * kPage] = 1;
  return next_page > 0 ? 0 : -1;
}

// Returns how many children lacked a part of the heap, which is one stretch of addresses from the array to 4 GiB.
int fork_during_cuts(char* array) {
  write_to_spot();
  const auto start = reinterpret_cast<uintptr_t>(array) / kPage * kPage;
  std::atomic<bool> done = false;
  const std::jthread cutter([&] {
    for (int count = 0; count < 60; ++count) cut();
    done = true;
  });
  int holed = 0;
  while (!done) {
    const pid_t child = fork();
    if (child == 0) _exit(msync(reinterpret_cast<void*>(start), (uintptr_t{1} << 32) - start, MS_ASYNC));
    int status = 0;
    holed += waitpid(child, &status, 0) != child || status != 0 ? 1 : 0;
  }
  return holed;
}

// Stands between the kernel and the first handler, and reports faults as some releases of gVisor do.
int write_under_mislabelled_faults(char* /*array*/) {
  static struct sigaction first;
  cut();
  __sigaction(SIGSEGV, nullptr, &first);
  struct sigaction action = first;
  action.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    info->si_code = SEGV_MAPERR;
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] = 0;
    first.sa_sigaction(signal, info, context);
  };
  __sigaction(SIGSEGV, &action, nullptr);
  write_to_spot();
  return __sigaction(SIGSEGV, &first, nullptr);
}

}  // namespace

void add_tight_spots() {
  add_stacks();
  add_spot("", "under-signals", write_under_signals);
  add_spot("", "fork-during-cuts", fork_during_cuts);
  add_spot("", "mislabelled-faults", write_under_mislabelled_faults);
}

}  // namespace scenarios
