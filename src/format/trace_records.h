#pragma once

// The records of Stream::kTraceNames and Stream::kTraceStores. The rules of records.h apply. An epoch defines every
// site, class and stack that its stores name. Names are as the VM has them.

#include "format/watch_records.h"

namespace heapreel::format {

// ---- Stream::kTraceNames

// One --trace or --mark-when. Every epoch restates them all, as it does the untraced methods.
struct TracePattern {
  Bytes text;  // As typed.
  bool is_condition = false;
  uint64_t since_ns = 0;
  bool has_matched = false;    // A class that has such fields was loaded, by the epoch's end.
  uint64_t skipped_marks = 0;  // So far, to keep to the rate.
  HEAPREEL_RECORD(kTracePattern, self.text, self.is_condition, self.since_ns, self.has_matched, self.skipped_marks)
};

// Code whose stores go unlogged, though a pattern takes them in.
struct UntracedMethod {
  Bytes class_name;
  Bytes method;  // Empty for the whole class.
  Bytes signature;
  Bytes reason;
  HEAPREEL_RECORD(kUntracedMethod, self.class_name, self.method, self.signature, self.reason)
};

enum class StoreKind : uint8_t { kField = 1, kStatic = 2, kElement = 3 };

// A bytecode with a probe.
struct TraceSite {
  uint32_t site = 0;
  StoreKind kind{};
  Bytes class_name;
  Bytes method;
  Bytes signature;
  Bytes source_file;
  int32_t line = -1;
  int32_t bci = -1;  // In the class file as it was.
  // The rest is not for an element.
  Bytes field_class;  // The one that declares it.
  Bytes field;
  uint8_t type = 0;      // HotSpot's BasicType.
  uint32_t offset = 0;   // In the object, or in the mirror of `field_class`.
  bool is_copy = false;  // The bytecode calls Object.clone(), which filled the field.
  HEAPREEL_RECORD(kTraceSite, self.site, self.kind, self.class_name, self.method, self.signature, self.source_file,
                  self.line, self.bci, self.field_class, self.field, self.type, self.offset, self.is_copy)
};

// The class of an object that a store names, which may be in no state.
struct TraceClass {
  uint32_t id = 0;  // From 1.
  Address klass;
  Bytes name;
  uint8_t element_type = 0;  // For an array, else 0.
  uint32_t base_size = 0;    // Where its elements start.
  uint8_t boxed_type = 0;    // For Integer or another box, else 0.
  bool is_enum = false;
  Bytes ancestors;  // The names of its superclasses, each ended by a NUL.
  HEAPREEL_RECORD(kTraceClass, self.id, self.klass, self.name, self.element_type, self.base_size, self.boxed_type,
                  self.is_enum, self.ancestors)
};

struct TraceStack {
  uint64_t key = 0;
  StackStatus status{};
  Bytes frames;  // As in Write. The probe's own come first.
  HEAPREEL_RECORD(kTraceStack, self.key, self.status, self.frames)
};

// ---- Stream::kTraceStores

// A traced store, logged just after it was made.
struct TraceEntry {
  uint64_t owner = 0;
  uint64_t value = 0;  // A reference's full address. A primitive's bits, of which only the slot's width counts.
  uint64_t old = 0;    // What the slot held just before.
  uint64_t time = 0;
  uint32_t site = 0;
  uint32_t index = 0;
  uint32_t owner_class = 0;
  uint32_t value_class = 0;  // 0 for a primitive and for null.
};

inline constexpr uint32_t kMaxChunkEntries = 8192;
inline constexpr uint64_t kTraceTimeUnitNs = 16;

// Stores that one platform thread made in a row, with no collection between them. trace_columns.h has the encoding.
struct TraceChunk {
  uint32_t lane = 0;      // Stands for the platform thread.
  uint64_t sequence = 0;  // Orders the chunks of a lane, which may come in any order.
  uint32_t thread_id = 0;
  uint32_t collections = 0;
  uint32_t count = 0;
  uint64_t earlier_ns = 0;  // The time of the lane's entry before these, or 0.
  AddressRange owners;      // From the lowest to just past the highest.
  Bytes kinds;
  Bytes places;
  Bytes columns;
  HEAPREEL_RECORD(kTraceChunk, self.lane, self.sequence, self.thread_id, self.collections, self.count, self.earlier_ns,
                  self.owners, self.kinds, self.places, self.columns)
};

// The rest are a chunk's notes.

// Holds from that entry on. The first entry has one.
struct TraceThread {
  uint32_t entry = 0;
  Bytes name;  // UTF-8.
  HEAPREEL_RECORD(kTraceThread, self.entry, self.name)
};

struct TraceCaller {
  uint32_t entry = 0;
  uint64_t stack = 0;
  HEAPREEL_RECORD(kTraceCaller, self.entry, self.stack)
};

// What a stored array, box, String or enum constant held. The fields are as in WatchedValue.
struct TraceReferent {
  Address object;
  uint64_t length_or_bits = 0;
  Bytes text;
  HEAPREEL_RECORD(kTraceReferent, self.object, self.length_or_bits, self.text)
};

// As a watch would have noted a reference to it.
inline WatchedValue describe_referent(Address object, const TraceClass& type, const TraceReferent& content) {
  constexpr uint8_t kReferenceType = 12;
  const bool is_box = type.boxed_type != 0;
  return {.type = kReferenceType,
          .bits = object.value,
          .class_name = type.name,
          .length = is_box ? 0 : static_cast<uint32_t>(content.length_or_bits),
          .text = content.text,
          .is_enum = type.is_enum,
          .boxed_type = type.boxed_type,
          .boxed_bits = is_box ? content.length_or_bits : 0};
}

}  // namespace heapreel::format
