#pragma once

// How a TraceChunk holds its entries. A search for one object need only unpack `places`.
//
// kinds    Four varints for each EntryKind.
// places   A zstd frame: a byte for each entry, with the lengths of its owner (low half) and its time (high half); then
//          the owners, each as its distance in words from the last.
// columns  A zstd frame of the Columns, each after its size as a varint.
//
// A number takes as many little-endian bytes as its length says. Differences are zigzagged.

#include "format/trace_records.h"

namespace heapreel::format {

// What the entries of one kind share.
struct EntryKind {
  uint32_t site = 0;
  uint32_t owner_class = 0;
  uint32_t value_class = 0;
  bool has_index = false;  // Else it is 0.

  // References are counted in words.
  unsigned value_shift() const { return value_class != 0 ? 3 : 0; }
  bool operator==(const EntryKind&) const = default;
};

enum Column : uint8_t {
  kKindColumn,      // The low byte of each entry's position in `kinds`.
  kHighKindColumn,  // The high byte, if there are more than 256.
  kLengthColumn,    // A byte for each entry: the lengths of its value (low half) and its old value (high half).
  kTimeColumn,      // Since the last entry, in kTraceTimeUnitNs.
  kValueColumn,     // Less the last value of its kind.
  kOldColumn,       // The value less the old one.
  kIndexColumn,     // A varint: less the last index of its kind.
  kNoteColumn,      // TraceThread, TraceCaller and TraceReferent records.
  kColumnCount
};

// In place of an old value's length.
inline constexpr unsigned kOldWasZero = 9;
inline constexpr size_t kMaxNotesSize = 256 << 10;
inline constexpr size_t kMaxColumnsSize = kMaxChunkEntries * 40 + kMaxNotesSize;

}  // namespace heapreel::format
