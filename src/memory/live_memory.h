#pragma once

#include <ucontext.h>

#include "memory/memory.h"

extern "C" uint64_t heapreel_guarded_word(uint64_t address);
extern "C" bool heapreel_guarded_swap(uint64_t address, uint64_t expected, uint64_t value);

namespace heapreel::memory {

// This process's own memory. Safe in the handler and the child. Reading a bad address faults, so the process's
// SIGSEGV handler must call recover().
class LiveMemory final : public Memory {
 public:
  bool read(Address address, void* out, size_t size) const override;
  // As load_or_zero(), where each nanosecond counts. A null address costs a signal.
  static uint64_t word_at(Address address) { return heapreel_guarded_word(address.value); }
  // A compare-and-set, which fails at an address that cannot be written.
  static bool swap_word(Address address, uint64_t expected, uint64_t value) {
    return heapreel_guarded_swap(address.value, expected, value);
  }

  // If the fault came from read(), makes that read return false once the handler returns.
  static bool recover(ucontext_t& context);
};

inline void* as_pointer(Address address) {
  return reinterpret_cast<void*>(address.value);
}

}  // namespace heapreel::memory
