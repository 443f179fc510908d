#include "memory/live_memory.h"

extern "C" bool heapreel_guarded_copy(void* out, const void* in, size_t size);
extern "C" bool heapreel_guarded_copy_failed();

namespace heapreel::memory {

bool LiveMemory::read(Address address, void* out, size_t size) const {
  // A null pointer plus a field offset is the commonest bad address, and not worth a signal.
  return address.value >= kPageSize && heapreel_guarded_copy(out, as_pointer(address), size);
}

bool LiveMemory::recover(ucontext_t& context) {
  greg_t& pc = context.uc_mcontext.gregs[REG_RIP];
  const auto failed = reinterpret_cast<greg_t>(&heapreel_guarded_copy_failed);
  if (pc < reinterpret_cast<greg_t>(&heapreel_guarded_copy) || pc >= failed) return false;
  pc = failed;
  return true;
}

}  // namespace heapreel::memory
