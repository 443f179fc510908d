#pragma once

#include "hotspot/compressed_stream.h"
#include "hotspot/object_model.h"
#include "hotspot/stacks/stack_walker.h"

namespace heapreel::hotspot {

// The values of a compiled frame that is stopped at a safepoint, read from the information that the VM keeps for
// deoptimising it. Allocates nothing.
class FrameValues {
 public:
  // `slot` is the local variable's number, or -1 for the expression stack.
  using ValueVisitor = FunctionRef<void(int32_t slot, format::ScalarValue value)>;
  using ObjectVisitor = FunctionRef<void(uint32_t id, Address mirror, std::span<const format::ScalarValue> fields)>;

  // Of a frame that is frozen in the heap it tells where the values are, and not what they are.
  enum class Stack : uint8_t { kLive, kFrozen };

  FrameValues(const VmStructs& vm, const CodeCache& code, const ObjectModel& model, const JavaFrame& frame, Stack stack)
      : vm_(vm), memory_(vm.memory()), code_(code), model_(model), frame_(frame), stack_(stack) {}

  void for_each_value(ValueVisitor visit) const;

  // The scalar-replaced objects of the physical frame.
  void for_each_object(ObjectVisitor visit) const;

 private:
  struct Value {
    format::ScalarValue scalar;
    bool wide = false;  // A long or a double, which a filler value precedes.
  };

  // Where the compiler merged several objects, `from` stands for whichever it holds now.
  using MergeVisitor = FunctionRef<void(uint32_t from, format::ScalarValue to)>;
  struct Visitors {
    ObjectVisitor object;
    MergeVisitor merge;
  };

  CompressedStream stream_at(uint32_t offset) const;
  void read_pool(const Visitors& visitors) const;
  Value read_value(CompressedStream& stream, const Visitors& visitors, int nesting) const;
  Value read_location(uint32_t location) const;
  format::ScalarValue place_of(uint32_t type, uint64_t place) const;
  uint32_t read_object(CompressedStream& stream, const Visitors& visitors, int nesting) const;
  format::ScalarValue read_merge(CompressedStream& stream, const Visitors& visitors, int nesting) const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  const CodeCache& code_;
  const ObjectModel& model_;
  const JavaFrame& frame_;
  Stack stack_;
};

}  // namespace heapreel::hotspot
