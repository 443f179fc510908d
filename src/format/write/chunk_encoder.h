#pragma once

#include <vector>

#include "format/trace_columns.h"
#include "format/write/compressor.h"

namespace heapreel::format {

// From the ticks in which entries are stamped to nanoseconds.
struct TimeScale {
  static constexpr int kFractionBits = 32;

  uint64_t base_tick = 0;
  uint64_t base_ns = 0;
  int64_t ns_per_tick = int64_t{1} << kFractionBits;

  uint64_t to_ns(uint64_t tick) const {
    return base_ns + static_cast<int64_t>(static_cast<__int128>(static_cast<int64_t>(tick - base_tick)) * ns_per_tick >>
                                          kFractionBits);
  }
};

// Packs traced stores. It takes a few MiB, so keep one for long.
class ChunkEncoder {
 public:
  ChunkEncoder();

  // Fills in the chunk's count and all that follows `earlier_ns`, valid until the next call. There are from 1 to
  // kMaxChunkEntries entries, and at most kMaxNotesSize of notes.
  void encode(std::span<const TraceEntry> entries, TimeScale scale, Bytes notes, TraceChunk& chunk);

  // Of the last chunk.
  std::span<const EntryKind> kinds() const { return kinds_; }

 private:
  struct Last {
    EntryKind kind;
    uint32_t position = 0;  // In kinds_, plus one. 0 in a free place.
    uint32_t index = 0;
    uint64_t value = 0;
  };

  void encode_on_any_cpu(std::span<const TraceEntry> entries, TimeScale scale, Bytes notes, TraceChunk& chunk);
  void encode_with_lzcnt(std::span<const TraceEntry> entries, TimeScale scale, Bytes notes, TraceChunk& chunk);
  Last& last_of(const EntryKind& kind);
  Bytes compress(Bytes content, std::vector<char>& room);

  std::vector<char> workspace_;
  Compressor compressor_;
  std::vector<EntryKind> kinds_;
  std::vector<Last> lasts_;  // Open addressing.
  std::vector<uint32_t> used_lasts_;
  std::array<std::vector<char>, kNoteColumn> columns_;
  std::vector<char> places_;
  std::vector<char> joined_;
  std::vector<char> packed_kinds_;
  std::vector<char> packed_places_;
  std::vector<char> packed_columns_;
};

}  // namespace heapreel::format
