#pragma once

// The little that the handler must know of the faulting instruction. The reader does the real decoding.

#include <ucontext.h>

#include "format/records.h"

namespace heapreel::preload {

format::Registers registers_of(const ucontext_t& context);

class Instruction {
 public:
  explicit Instruction(ucontext_t& context);

  // Up to 15 bytes from the pc.
  format::Bytes bytes() const { return {reinterpret_cast<const char*>(bytes_.data()), size_}; }

  // The SSE or AVX register that ModRM.reg would name, if this is such an instruction.
  bool may_store_vector() const { return vector_; }
  uint8_t register_number() const { return register_; }
  format::Bytes vector_value(std::array<char, 64>& buffer) const;

  // If this is a compare-and-set at `address`, which must be writable by now, runs it and steps over it. Left to run
  // later it could lose a race, and nothing in the log would show that.
  format::CompareAndSet run_compare_and_set(Address address);

 private:
  void decode();
  uint8_t at(size_t position) const { return position < size_ ? bytes_[position] : 0; }
  Address memory_operand(size_t& end) const;

  ucontext_t& context_;
  std::array<uint8_t, 15> bytes_{};
  size_t size_ = 0;
  size_t modrm_ = 0;  // Its position.
  uint8_t rex_ = 0;
  uint8_t register_ = 0;
  bool vector_ = false;
  uint8_t compare_width_ = 0;  // In bytes, for a cmpxchg.
};

}  // namespace heapreel::preload
