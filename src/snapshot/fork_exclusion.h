#pragma once

#include <atomic>
#include <ctime>

namespace heapreel::snapshot {

// While one of these holds, the program's own fork() waits, so the heap may be in a state that its child must not
// inherit. The recorder never waits in turn: the forking thread may need a lock of a thread that waits at the gate.
// For whoever has closed the gate. Safe in the handler.
class ForkExclusion {
 public:
  ForkExclusion() {
    is_own_ = true;
    is_wanted_ = true;
    holds_ = forks_ == 0;
    is_wanted_ = holds_;
  }
  ForkExclusion(const ForkExclusion&) = delete;
  ~ForkExclusion() {
    is_wanted_ = false;
    is_own_ = false;
  }

  // False if a fork was under way already.
  bool holds() const { return holds_; }

  // For pthread_atfork.
  static void before_fork() {
    constexpr timespec kNap = {0, 100'000};
    ++forks_;
    // A thread that has crashed in here may fork for -XX:OnError.
    while (is_wanted_ && !is_own_) nanosleep(&kNap, nullptr);
  }
  static void after_fork_in_parent() { --forks_; }
  static void after_fork_in_child() { is_wanted_ = false; }

 private:
  static inline std::atomic<int> forks_ = 0;
  static inline std::atomic<bool> is_wanted_ = false;
  [[gnu::tls_model("initial-exec")]] static inline thread_local bool is_own_ = false;

  bool holds_;
};

}  // namespace heapreel::snapshot
