#pragma once

#include "hotspot/code/inlining.h"
#include "hotspot/code/metadata.h"

namespace heapreel::hotspot {

// What machine code tells of the bytecode that it came from.
struct StoreShape {
  enum class Kind { kPlain, kCompareAndSet, kAdd, kExchange, kInCallee };
  Kind kind{};
  int32_t displacement = 0;  // 0 tells nothing.
};

// C1 describes none of Unsafe's stores, and C2 hands a store's description to whatever follows it if that starts with
// a barrier or a call. This looks for such a store in the bytecodes around the descriptions on either side of it.
// Safe in the handler.
class StoreOrigins {
 public:
  StoreOrigins(const Metadata& metadata, const CodeCache& code, const memory::Memory& memory)
      : metadata_(metadata), code_(code), memory_(memory) {}

  enum class Effort {
    kCheck,   // Only find out whether the description holds.
    kSearch,  // Can take milliseconds in a large compilation.
  };

  // `described` is the first point after the store, and blank if there is none. Gives nothing if that holds. Where
  // several bytecodes could have made the store, the chain ends with what they have in common.
  std::optional<InlineChain> correct(const Blob& blob, const DebugPoint& described, StoreShape shape,
                                     Effort effort) const;

 private:
  class Search;

  const Metadata& metadata_;
  const CodeCache& code_;
  const memory::Memory& memory_;
};

}  // namespace heapreel::hotspot
