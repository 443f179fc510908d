#include "format/write/chunk_encoder.h"

#include <algorithm>
#include <bit>

namespace heapreel::format {
namespace {

constexpr size_t kKindTableSize = 2 * kMaxChunkEntries;
// Beyond what zstd adds to bytes that it cannot shrink.
constexpr size_t kFrameSlack = 8 << 10;

// With no branch, since the lengths of real values cannot be predicted. Returns the length.
unsigned put_number(char*& out, uint64_t number) {
  const unsigned length = (std::bit_width(number) + 7) / 8;
  std::memcpy(out, &number, sizeof number);
  out += length;
  return length;
}

uint64_t difference(uint64_t minuend, uint64_t subtrahend) {
  return zigzag(static_cast<int64_t>(minuend - subtrahend));
}

}  // namespace

ChunkEncoder::ChunkEncoder()
    : workspace_(Compressor::kWorkspaceSize),
      compressor_(workspace_),
      kind_table_(kKindTableSize),
      places_(kMaxChunkEntries * 9),
      joined_(kMaxColumnsSize),
      packed_kinds_(kMaxChunkEntries * 16) {
  for (std::vector<char>& column : columns_) column.resize(kMaxChunkEntries * sizeof(uint64_t));
}

inline uint32_t ChunkEncoder::position_of(const EntryKind& kind) {
  const uint32_t mixed = (kind.site * 2 + kind.has_index + kind.owner_class * 4099 + kind.value_class * 65599) * 40503;
  for (size_t slot = mixed % kKindTableSize;; slot = (slot + 1) % kKindTableSize) {
    uint16_t& known = kind_table_[slot];
    if (known == 0) {
      kinds_.push_back(kind);
      lasts_.emplace_back();
      known = kinds_.size();
    }
    if (kinds_[known - 1] == kind) return known - 1;
  }
}

Bytes ChunkEncoder::compress(Bytes content, std::vector<char>& room) {
  if (room.size() < content.size() + kFrameSlack) room.resize(content.size() + kFrameSlack);
  const Bytes frame = compressor_.compress(content, Compressor::Content::kStores, room);
  if (frame.empty()) throw Error("cannot compress traced stores");
  return frame;
}

void ChunkEncoder::encode(std::span<const TraceEntry> entries, Bytes notes, TraceChunk& chunk) {
  std::ranges::fill(kind_table_, 0);
  kinds_.clear();
  lasts_.clear();
  std::array<char*, kNoteColumn> ends{};
  for (size_t column = 0; column < ends.size(); ++column) ends[column] = columns_[column].data();
  char* place_lengths = places_.data();
  char* owners = place_lengths + entries.size();
  Encoder indexes(ends[kIndexColumn]);
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  uint64_t last_owner = 0;
  uint64_t last_time = 0;
  for (const TraceEntry entry : entries) {
    const EntryKind kind{entry.site, entry.owner_class, entry.value_class, entry.index != 0};
    const uint32_t position = position_of(kind);
    Last& last = lasts_[position];
    lowest = std::min(lowest, entry.owner);
    highest = std::max(highest, entry.owner);
    const uint64_t time = std::max(entry.time / kTraceTimeUnitNs, last_time);
    const unsigned owner_length = put_number(owners, difference(entry.owner / kWordSize, last_owner));
    const unsigned time_length = put_number(ends[kTimeColumn], time - last_time);
    last_owner = entry.owner / kWordSize;
    last_time = time;

    const uint64_t value = entry.value >> kind.value_shift();
    const uint64_t old = entry.old >> kind.value_shift();
    const unsigned value_length = put_number(ends[kValueColumn], difference(value, last.value));
    const unsigned old_length = put_number(ends[kOldColumn], old == 0 ? 0 : difference(value, old));
    if (kind.has_index) indexes.varint(difference(entry.index, last.index));
    last = {value, entry.index};

    *place_lengths++ = static_cast<char>(owner_length | time_length << 4);
    *ends[kLengthColumn]++ = static_cast<char>(value_length | (old == 0 ? kOldWasZero : old_length) << 4);
    *ends[kKindColumn]++ = static_cast<char>(position);
    *ends[kHighKindColumn]++ = static_cast<char>(position >> 8);
  }
  ends[kIndexColumn] += indexes.size();
  if (kinds_.size() <= 256) ends[kHighKindColumn] = columns_[kHighKindColumn].data();

  Encoder joined(joined_.data());
  for (size_t column = 0; column < ends.size(); ++column) joined(Bytes(columns_[column].data(), ends[column]));
  joined(notes);
  Encoder kinds(packed_kinds_.data());
  for (const EntryKind& kind : kinds_) kinds(kind.site, kind.owner_class, kind.value_class, kind.has_index);
  chunk.count = entries.size();
  chunk.owners = {Address(lowest), Address(highest + 1)};
  chunk.kinds = {packed_kinds_.data(), kinds.size()};
  chunk.places = compress({places_.data(), owners}, packed_places_);
  chunk.columns = compress({joined_.data(), joined.size()}, packed_columns_);
}

}  // namespace heapreel::format
