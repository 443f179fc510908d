#pragma once

#include <ucontext.h>

#include "memory/memory.h"

namespace heapreel::memory {

// This process's own memory. Safe in the handler and the child. Reading a bad address faults, so the process's
// SIGSEGV handler must call recover().
class LiveMemory final : public Memory {
 public:
  bool read(Address address, void* out, size_t size) const override;

  // If the fault came from read(), makes that read return false once the handler returns.
  static bool recover(ucontext_t& context);
};

inline void* as_pointer(Address address) {
  return reinterpret_cast<void*>(address.value);
}

}  // namespace heapreel::memory
