#pragma once

#include <vector>

#include "format/trace_columns.h"
#include "format/write/compressor.h"

namespace heapreel::format {

// Packs traced stores. It takes a few MiB, so keep one for long.
class ChunkEncoder {
 public:
  ChunkEncoder();

  // Fills in the chunk's count and all that follows `earlier_ns`, valid until the next call. There are from 1 to
  // kMaxChunkEntries entries, whose times are in nanoseconds, and at most kMaxNotesSize of notes.
  void encode(std::span<const TraceEntry> entries, Bytes notes, TraceChunk& chunk);

  // Of the last chunk.
  std::span<const EntryKind> kinds() const { return kinds_; }

 private:
  struct Last {
    uint64_t value = 0;
    uint32_t index = 0;
  };

  uint32_t position_of(const EntryKind& kind);
  Bytes compress(Bytes content, std::vector<char>& room);

  std::vector<char> workspace_;
  Compressor compressor_;
  std::vector<EntryKind> kinds_;
  std::vector<Last> lasts_;
  std::vector<uint16_t> kind_table_;  // Open addressing: a position plus one.
  std::array<std::vector<char>, kNoteColumn> columns_;
  std::vector<char> places_;
  std::vector<char> joined_;
  std::vector<char> packed_kinds_;
  std::vector<char> packed_places_;
  std::vector<char> packed_columns_;
};

}  // namespace heapreel::format
