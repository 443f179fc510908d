#pragma once

// The little that the handler must know of the faulting instruction. The reader does the real decoding.

#include <optional>

#include "preload/x86/thread_context.h"

namespace heapreel::preload {

class Instruction {
 public:
  struct Encoding {
    uint8_t map = 0;  // 0 for one-byte opcodes, then 0f, 0f 38 and 0f 3a.
    uint8_t opcode = 0;
    uint8_t rex = 0;        // Also the same bits of a VEX or EVEX prefix.
    uint8_t reg = 0;        // ModRM.reg, with its extensions.
    uint8_t word_size = 4;  // What the prefixes make of an integer operand that is wider than a byte.
    size_t modrm = 0;       // Its position.
    bool vex = false;       // Or EVEX.
    bool locked = false;
    bool repeated = false;
    bool has_simd_prefix = false;
  };

  struct Operand {
    Address base;  // The address, but for a one-byte displacement and for the pc of a relative one.
    std::optional<int8_t> short_displacement;
    int32_t long_displacement = 0;
    bool is_relative = false;
    size_t end = 0;  // The position after its last byte.
  };

  explicit Instruction(ucontext_t& context);

  // Up to 15 bytes from the pc.
  format::Bytes bytes() const { return {reinterpret_cast<const char*>(bytes_.data()), size_}; }
  // A segment or address-size prefix is taken for the opcode, and so matches no store.
  const Encoding& encoding() const { return encoding_; }
  Operand memory_operand() const;

  // Whether ModRM.reg could name an SSE or AVX register.
  bool may_store_vector() const { return encoding_.map != 0 && compare_width() == 0; }
  // In bytes, for a compare-and-set; else 0.
  uint8_t compare_width() const;

  // What a plain move of an integer stores. Nothing for any other instruction.
  struct Moved {
    uint64_t value = 0;
    uint8_t width = 0;
  };
  std::optional<Moved> moved_value() const;

  // If this is a compare-and-set at `address`, which must be writable by now, runs it and steps over it. Left to run
  // later it could lose a race, and nothing in the log would show that.
  format::CompareAndSet run_compare_and_set(Address address);

 private:
  void decode();
  size_t decode_vex(size_t position);
  uint8_t at(size_t position) const { return position < size_ ? bytes_[position] : 0; }

  ucontext_t& context_;
  std::array<uint8_t, 15> bytes_{};
  size_t size_ = 0;
  Encoding encoding_;
};

}  // namespace heapreel::preload
