// HotSpot ends a crash, after hs_err, with abort or exit, and ExitOnOutOfMemoryError with exit. The dying thread may
// hold any lock and have little stack, so it only wakes a thread that waits for this, and gives that a limited time.
// All but that thread's work is safe in a signal handler.

#include "preload/agent/sudden_death.h"

#include <semaphore.h>

#include <csignal>
#include <thread>

#include "base/clock.h"
#include "preload/interpose/interpose.h"
#include "preload/late/loaded_object.h"
#include "preload/pages/complain.h"

// glibc's own sigaction, past interposers that take locks.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);

namespace heapreel::preload {
namespace {

using Kind = format::Ending::Kind;

constexpr uint64_t kPatienceWithLocksNs = 3'000'000'000;
constexpr uint64_t kPatienceWithDiskNs = 30'000'000'000;
constexpr timespec kPollInterval = {0, 2'000'000};
constexpr int kOutOfMemoryStatus = 3;

struct DeathWatch {
  const RecordingState& state;
  AddressRange vm_code;
  bool exits_on_out_of_memory = false;
  pid_t pid = getpid();
  sem_t dying{};
  std::atomic<Kind> ending = Kind::kRunning;
  std::atomic<bool> settled = false;
};

std::atomic<DeathWatch*> installed_watch = nullptr;

// Null in a forked child.
DeathWatch* own_watch() {
  DeathWatch* const watch = installed_watch;
  return watch != nullptr && watch->pid == getpid() ? watch : nullptr;
}

void save_last_state(Kind ending) {
  DeathWatch* const watch = own_watch();
  if (watch == nullptr) return;
  Kind running = Kind::kRunning;
  if (watch->state.is_recording() && watch->ending.compare_exchange_strong(running, ending)) sem_post(&watch->dying);
  if (watch->ending == Kind::kRunning) return;

  const uint64_t start = now_ns();
  for (uint64_t now = start, progress = start; !watch->settled; now = now_ns()) {
    if (const Recorder::Current recorder; recorder && recorder->requests().is_waiting_for_child()) progress = now;
    if (now - progress > kPatienceWithLocksNs || now - start > kPatienceWithDiskNs) {
      if (!watch->settled.exchange(true)) complain({"gave up waiting for the last state"});
    }
    nanosleep(&kPollInterval, nullptr);
  }
}

// After the VM's own shutdown the recording has ended already, so an exit from its code is never an orderly one.
void before_exit(int status, const void* caller) {
  const DeathWatch* const watch = own_watch();
  if (watch == nullptr) return;
  if (!watch->vm_code.contains(Address::of(caller))) {
    const Recorder::Current recorder;
    const bool is_out_of_memory = recorder && recorder->requests().out_of_memory().is_dying(now_ns());
    return save_last_state(is_out_of_memory ? Kind::kOutOfMemory : Kind::kExit);
  }
  save_last_state(status == kOutOfMemoryStatus && watch->exits_on_out_of_memory ? Kind::kOutOfMemory : Kind::kCrash);
}

void on_abort_signal(int signal) {
  save_last_state(Kind::kCrash);
  const struct sigaction fatal {};
  __sigaction(signal, &fatal, nullptr);
  // It stays pending until this returns, so a core shows where the first one struck.
  raise(signal);
}

// glibc's own calls of abort, as for a failed assert or a corrupt malloc heap, pass no interposer.
void catch_abort_signal() {
  struct sigaction action {};
  if (__sigaction(SIGABRT, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = on_abort_signal;
  __sigaction(SIGABRT, &action, nullptr);
}

AddressRange library_holding(Address address) {
  AddressRange found;
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (object.holds(address)) found = object.extent();
  });
  return found;
}

void wait_for_death(DeathWatch* watch) {
  pthread_setname_np(pthread_self(), "heapreel-last");
  // A handler that exits must not run on the thread that it would wait for.
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);

  while (watch->ending == Kind::kRunning) sem_wait(&watch->dying);
  if (const Recorder::Current recorder; recorder) recorder->requests().finish_outside_safepoint(watch->ending);
  watch->settled = true;
}

}  // namespace

void watch_for_sudden_death(const Residence& residence, Address in_libjvm) {
  auto* const watch =
      new DeathWatch{residence.state, library_holding(in_libjvm), residence.vm.structs.flag("ExitOnOutOfMemoryError")};
  sem_init(&watch->dying, 0, 0);
  std::thread(wait_for_death, watch).detach();
  installed_watch = watch;
  catch_abort_signal();
  // Returning from main passes no interposer either. The launcher does so if the heap is too full to shut the VM down.
  atexit([] { before_exit(0, nullptr); });
}

HEAPREEL_INTERPOSE(void, abort, ()) {
  save_last_state(Kind::kCrash);
  HEAPREEL_NEXT(abort)();
}

HEAPREEL_INTERPOSE(void, exit, (int status)) {
  before_exit(status, __builtin_return_address(0));
  HEAPREEL_NEXT(exit)(status);
}

HEAPREEL_INTERPOSE(void, _exit, (int status)) {
  before_exit(status, __builtin_return_address(0));
  HEAPREEL_NEXT(_exit)(status);
}

}  // namespace heapreel::preload
