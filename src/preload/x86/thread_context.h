#pragma once

// The registers of the interrupted thread, as the kernel saved them in the signal frame. Safe in the handler.

#include <ucontext.h>

#include "format/records.h"

namespace heapreel::preload {

inline constexpr uint64_t kArithmeticFlags = 0x8d5;
inline constexpr uint64_t kZeroFlag = 0x40;

format::Registers registers_of(const ucontext_t& context);
// Leaves rsp, and the flags that no arithmetic sets.
void set_registers(ucontext_t& context, const format::Registers& registers);

// As much of an SSE or AVX register as this CPU has.
format::Bytes vector_register(const ucontext_t& context, uint8_t number, std::array<char, 64>& buffer);

// The vector and mask registers, for heapreel_run_with_registers.
struct VectorState {
  const void* area = nullptr;
  uint64_t components = 0;  // For xrstor; 0 if the area is fxsave's.
};
VectorState vector_state_of(const ucontext_t& context);

}  // namespace heapreel::preload
