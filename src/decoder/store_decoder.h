#pragma once

#include <memory>
#include <optional>
#include <string>

#include "format/records.h"

namespace heapreel::decoder {

class Disassembler;

enum class Atomicity : uint8_t { kNone, kCompareAndSet, kExchange, kUpdate };

// What a trapped instruction wrote. Whatever is in doubt is left out.
struct Store {
  std::string text;  // Intel syntax; "(unknown)" and the bytes in hex if it cannot be decoded.
  // The lowest byte written, from the registers. None if that does not agree with where the store faulted.
  std::optional<Address> address;
  uint64_t width = 0;                // In bytes; 0 if unknown, as under a mask. With rep: all that remained to do.
  std::optional<std::string> value;  // Exactly `width` bytes. Never without `address`.
  bool stored = true;                // False for a failed compare-and-set.
  Atomicity atomicity{};
  int32_t displacement = 0;  // The constant in its address, which for a field is usually the field's offset.
};

// Not thread safe.
class StoreDecoder {
 public:
  StoreDecoder();
  ~StoreDecoder();

  Store decode(const format::Write& write);

 private:
  std::unique_ptr<Disassembler> disassembler_;
};

}  // namespace heapreel::decoder
