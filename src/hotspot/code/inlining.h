#pragma once

// What a compilation's debug information tells of how it was inlined. Safe in the handler.

#include "hotspot/code/bytecode_reader.h"
#include "hotspot/code/code_cache.h"

namespace heapreel::hotspot {

struct CodePosition {
  Address method;
  int32_t bci = -1;  // -1 where only the method is known.
  bool operator==(const CodePosition&) const = default;
};

// Positions within one compilation: the compiled method's, then those of the methods inlined there.
struct InlineChain {
  static constexpr size_t kCapacity = 48;
  std::array<CodePosition, kCapacity> levels;
  size_t size = 0;

  // Empty if the point has no scope that can be read, or too many.
  static InlineChain at(const CodeCache& code, const Blob& blob, const DebugPoint& point);

  std::span<const CodePosition> all() const { return std::span(levels).first(size); }
  CodePosition& innermost() { return levels[size - 1]; }
};

// The marks that the calls of one inlined method have left.
class CallTraces {
 public:
  struct Trace {
    int32_t bci = -1;
    bool is_described = false;
    bool is_real_call = false;
    bool inlines_several = false;
    Address inlined;
  };

  // Knows nothing, and so takes every call to be described.
  CallTraces() = default;
  // For the innermost method of `chain`, whose bytecodes `reader` has. Reads all the debug information.
  CallTraces(const CodeCache& code, const Blob& blob, const InlineChain& chain, const BytecodeReader& reader);

  Trace at(int32_t bci) const;

 private:
  Trace* find_or_add(int32_t bci);

  std::array<Trace, 48> traces_;
  size_t size_ = 0;
  bool is_whole_ = false;
};

}  // namespace heapreel::hotspot
