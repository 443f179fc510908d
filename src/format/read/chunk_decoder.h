#pragma once

#include <memory>
#include <vector>

#include "format/trace_columns.h"

struct ZSTD_DCtx_s;

namespace heapreel::format {

// Unpacks traced stores, one chunk at a time. Every method may throw DamageError.
class ChunkDecoder {
 public:
  ChunkDecoder();

  static std::vector<EntryKind> kinds_of(const TraceChunk& chunk);

  // Each entry's owner. This is the cheap part, and must come first.
  std::span<const uint64_t> decode_owners(const TraceChunk& chunk);
  // The entries of that same chunk, with times in nanoseconds.
  std::span<const TraceEntry> decode_entries(const TraceChunk& chunk, std::span<const EntryKind> kinds);
  // After that: an entry's position in `kinds`, and the chunk's notes.
  size_t kind_at(size_t entry) const { return kind_positions_[entry]; }
  Bytes notes() const { return notes_; }

 private:
  Bytes decompress(Bytes frame, std::vector<char>& room);

  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  std::vector<char> places_;
  std::vector<char> columns_;
  std::vector<uint64_t> owners_;
  std::vector<TraceEntry> entries_;
  std::vector<uint16_t> kind_positions_;
  Bytes notes_;
};

}  // namespace heapreel::format
