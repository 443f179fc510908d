#include "base/side_thread.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "base/clock.h"
#include "base/descriptor_table.h"

namespace heapreel {
namespace {

// May return early.
void sleep_while(std::atomic<uint32_t>& word, uint32_t value, uint64_t duration_ns) {
  const timespec duration = to_timespec(duration_ns);
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, duration_ns == SideThread::kUntilAsked ? nullptr : &duration);
}

void wake_sleepers(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace

SideThread::~SideThread() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  ask();
  thread_.join();
}

void SideThread::prepare(const char* name, int kept) {
  pthread_setname_np(pthread_self(), name);
  // A handler of the program's would not find its descriptors here.
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  take_own_descriptor_table(kept);
}

uint32_t SideThread::rest(uint64_t duration_ns) {
  sleep_while(asked_, answered_, duration_ns);
  return asked_;
}

void SideThread::answer(uint32_t request) {
  if (answered_.exchange(request) != request) wake_sleepers(answered_);
}

void SideThread::ask() {
  asked_at_ns_ = now_ns();
  ++asked_;
  wake_sleepers(asked_);
}

bool SideThread::await(uint64_t patience_ns) {
  const uint32_t request = asked_;
  const uint64_t deadline = asked_at_ns_ + patience_ns;
  for (uint32_t answered = answered_; static_cast<int32_t>(answered - request) < 0; answered = answered_) {
    const uint64_t now = now_ns();
    if (now >= deadline) return false;
    sleep_while(answered_, answered, deadline - now);
  }
  return true;
}

}  // namespace heapreel
