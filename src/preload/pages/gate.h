#pragma once

#include <atomic>
#include <climits>
#include <cstdint>

#include "preload/pages/futex.h"
#include "preload/pages/held_signals.h"

namespace heapreel::preload {

// Fault handlers pass side by side; a cut, or anything else that protects pages, closes the gate and has the heap to
// itself. Safe in the handler. Whoever has closed it must not write to the heap.
class Gate {
 public:
  // The kernel blocks kHeldSignals for the handler, which spares it two system calls.
  struct InHandler {};

  // Only for the handler.
  class Passing {
   public:
    explicit Passing(Gate& gate) : gate_(gate) { gate.add_once_open(1); }
    Passing(const Passing&) = delete;
    ~Passing() {
      if (--gate_.state_ == kClosed) gate_.wake();
    }

   private:
    Gate& gate_;
  };

  // A function that needs the gate closed takes one of these, as proof.
  class Closed {
   public:
    explicit Closed(Gate& gate) : gate_(gate), held_(kHeldSignals & ~change_kernel_mask(SIG_BLOCK, kHeldSignals)) {
      gate.close();
    }
    Closed(Gate& gate, InHandler /*in_handler*/) : gate_(gate) { gate.close(); }
    Closed(const Closed&) = delete;
    ~Closed() {
      gate_.state_ = 0;
      gate_.wake();
      if (held_ != 0) change_kernel_mask(SIG_UNBLOCK, held_);
    }

   private:
    Gate& gate_;
    SignalBits held_ = 0;
  };

  // For the child of the program's own fork(), which has none of the threads that were at the gate.
  void reset() { state_ = 0; }

 private:
  static constexpr uint32_t kClosed = 1U << 31;

  void add_once_open(uint32_t amount) {
    for (uint32_t state = state_;; state = state_) {
      if ((state & kClosed) != 0) {
        wait(state);
      } else if (state_.compare_exchange_weak(state, state + amount)) {
        return;
      }
    }
  }

  void close() {
    add_once_open(kClosed);
    for (uint32_t state = state_; state != kClosed; state = state_) wait(state);
  }

  void wait(uint32_t state) { futex_wait(state_, state); }
  void wake() { futex_wake(state_, INT_MAX); }

  std::atomic<uint32_t> state_ = 0;  // kClosed, plus the number of handlers that are passing.
};

}  // namespace heapreel::preload
