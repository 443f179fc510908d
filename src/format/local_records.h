#pragma once

// The records of local variables: in Stream::kRoots for threads' stacks, and in Stream::kFrozenSites for the frames
// that virtual threads keep in the heap.

#include "format/records.h"

namespace heapreel::format {

// Later slots of a frame are not recorded.
inline constexpr uint32_t kMaxLocalSlots = 4096;

struct Variable {
  uint32_t slot = 0;  // A long or a double has its value in the next one.
  Bytes name;         // Empty if the method has no variable table.
  Bytes signature;
  bool is_receiver = false;
  bool is_read_later = false;  // If not, compiled code need not keep it.
  HEAPREEL_RECORD(kVariable, self.slot, self.name, self.signature, self.is_receiver, self.is_read_later)
};

// The variables that hold a value at a Frame's place.
struct Variables {
  uint64_t frame = 0;
  Bytes variable_records;
  HEAPREEL_RECORD(kVariables, self.frame, self.variable_records)
};

// The slots of one frame.
struct Locals {
  Address thread;
  int32_t depth = 0;
  Bytes slots;  // Varint pairs: those of a ScalarValue.
  // When the VM turns a compiled frame into interpreted ones, it fills what was discarded with zeros. These two tell
  // whether that can have happened to an interpreted frame.
  bool may_have_been_compiled = false;
  bool may_have_been_inlined = false;  // If its caller was compiled.
  HEAPREEL_RECORD(kLocals, self.thread, self.depth, self.slots, self.may_have_been_compiled, self.may_have_been_inlined)
};

// A place in code that a word in one of the epoch's dirty pages points to. It holds until a later epoch states it
// again.
struct FrozenSite {
  Address place;             // A return address; or an interpreted frame's bytecode, or its Method if that is native.
  uint32_t frame_size = 0;   // In bytes. 0 in the interpreter, whose frames have their own size.
  int32_t original_pc = -1;  // For a frame that is to be deoptimised: how far from its sp the true return address is.
  Bytes frames;              // As in Write.
  Bytes locals_records;      // For each of them. An interpreted frame's has no slots.
  HEAPREEL_RECORD(kFrozenSite, self.place, self.frame_size, self.original_pc, self.frames, self.locals_records)
};

}  // namespace heapreel::format
