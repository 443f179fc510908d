#pragma once

// What a compiled method was made from. The JIT's own account of an instruction can be false, so a reader proves a
// store's line by finding that no other bytecode here could have made it.

#include "format/records.h"

namespace heapreel::format {

// In Stream::kWrites and Stream::kWatches, for the compilations that the stream's Writes name. It may be repeated.
struct Compilation {
  uint32_t id = 0;
  // For the compiled method, and then for each that was inlined: its Site records in order, then an InlinedMethod.
  Bytes method_records;
  HEAPREEL_RECORD(kCompilation, self.id, self.method_records)
};

// Named as in Frame. A method without sites has no names.
struct InlinedMethod {
  Bytes class_name;
  Bytes method;
  Bytes signature;
  Bytes source_file;
  HEAPREEL_RECORD(kInlinedMethod, self.class_name, self.method, self.signature, self.source_file)
};

enum class SiteKind : uint8_t {
  kField = 1,
  kStatic = 2,
  kElement = 3,
  kAllocation = 4,
  kLock = 5,
  kUnlock = 6,
  // Calls for which the JIT has code of its own.
  kUnsafePut = 7,
  kCompareAndSet = 8,
  kAtomicAdd = 9,
  kExchange = 10,
  kArrayCopy = 11,
  kArrayWrite = 12,  // Of numbers, as by String's encoders.
  kCopyToNew = 13,   // As by clone.
  // What leads to those.
  kCall = 14,
  kHandleCall = 15,  // May lead to any inlined method of java.lang.invoke.
  kJumpTarget = 16,  // For C1 only.
};

enum class KnownValue : uint8_t { kUnknown = 0, kConstant = 1, kNotNull = 2 };

// A bytecode that can write to the heap, or that leads to one.
struct Site {
  SiteKind kind{};
  int32_t bci = 0;
  int32_t line = -1;
  uint8_t type = 0;      // HotSpot's BasicType of what is stored, or 0.
  uint32_t callee = 0;   // For kCall: the method's position. A call that may go to several has a Site for each.
  int32_t element = -1;  // The index, if it is a constant.
  KnownValue known{};
  int64_t constant = 0;  // A primitive's bits, or 0 for null.
  Address field_holder;  // As in Frame.
  uint32_t field_offset = 0;
  Bytes field_name;
  HEAPREEL_RECORD(kSite, self.kind, self.bci, self.line, self.type, self.callee, self.element, self.known,
                  self.constant, self.field_holder, self.field_offset, self.field_name)
};

}  // namespace heapreel::format
