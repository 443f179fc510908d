#pragma once

#include "hotspot/code_cache.h"
#include "hotspot/metadata.h"

namespace heapreel::hotspot {

struct CodePosition {
  Address method;
  int32_t bci = -1;  // -1 where only the method is known.
  bool operator==(const CodePosition&) const = default;
};

// Positions within one compilation: the compiled method's, then those of the methods inlined there.
struct InlineChain {
  std::array<CodePosition, 48> levels;
  size_t size = 0;

  std::span<const CodePosition> all() const { return std::span(levels).first(size); }
};

// What machine code tells of the bytecode that it came from.
struct StoreShape {
  enum class Kind { kPlain, kCompareAndSet, kAdd, kExchange, kInCallee };
  Kind kind{};
  int32_t displacement = 0;  // 0 tells nothing.
};

// C1 describes none of Unsafe's stores, and C2 hands a store's description to whatever follows it if that starts with
// a barrier or a call. This looks for such a store in the bytecodes between the descriptions on either side of it.
// Safe in the handler.
class StoreOrigins {
 public:
  StoreOrigins(const Metadata& metadata, const CodeCache& code, const memory::Memory& memory)
      : metadata_(metadata), code_(code), memory_(memory) {}

  // `described` is the first point after the store, and blank if there is none. Gives nothing if that holds. Where
  // several bytecodes could have made the store, the chain ends with what they have in common.
  std::optional<InlineChain> correct(const Blob& blob, const DebugPoint& described, StoreShape shape) const;

 private:
  class Search;

  const Metadata& metadata_;
  const CodeCache& code_;
  const memory::Memory& memory_;
};

}  // namespace heapreel::hotspot
