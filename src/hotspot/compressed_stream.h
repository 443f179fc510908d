#pragma once

#include <algorithm>
#include <array>

#include "format/wire.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// Reads HotSpot's variable-length numbers, as found in debug information, line tables and field tables.
// Once a byte is missing, ok() is false and every read gives 0.
class CompressedStream {
 public:
  CompressedStream(const VmStructs& vm, Address position)
      : memory_(vm.memory()), next_(position), bias_(vm.release().debug.number_bias) {}

  bool ok() const { return ok_; }
  void fail() { ok_ = false; }

  uint8_t byte() {
    const uint64_t index = next_.value % sizeof word_;
    if (index == 0 || !loaded_) ok_ = ok_ && memory_.read(next_ - index, &word_, sizeof word_);
    loaded_ = true;
    next_ += 1;
    return ok_ ? word_[index] : 0;
  }

  uint8_t peek() const { return CompressedStream(*this).byte(); }

  uint32_t number() {
    constexpr uint8_t kFirstContinuationByte = 192;
    uint32_t sum = 0;
    for (unsigned position = 0; position < 5; ++position) {
      const uint8_t next = byte();
      sum += (next - bias_) << (6 * position);
      if (next < kFirstContinuationByte) break;
    }
    return ok_ ? sum : 0;
  }

  int32_t signed_number() { return static_cast<int32_t>(format::unzigzag(number())); }

 private:
  const memory::Memory& memory_;
  Address next_;
  uint32_t bias_;
  std::array<uint8_t, 8> word_{};
  bool loaded_ = false;
  bool ok_ = true;
};

}  // namespace heapreel::hotspot
