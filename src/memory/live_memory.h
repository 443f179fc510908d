#pragma once

#include <ucontext.h>

#include "memory/memory.h"

extern "C" uint64_t heapreel_guarded_word(uint64_t address);

namespace heapreel::memory {

// This process's own memory. Safe in the handler and the child. Reading a bad address faults, so the process's
// SIGSEGV handler must call recover().
class LiveMemory final : public Memory {
 public:
  bool read(Address address, void* out, size_t size) const override;
  // As load_or_zero(), where each nanosecond counts. A null address costs a signal.
  static uint64_t word_at(Address address) { return heapreel_guarded_word(address.value); }

  // If the fault came from read(), makes that read return false once the handler returns.
  static bool recover(ucontext_t& context);
};

inline void* as_pointer(Address address) {
  return reinterpret_cast<void*>(address.value);
}

}  // namespace heapreel::memory
