#include "format/write/chunk_encoder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace heapreel::format {
namespace {

constexpr size_t kKindTableSize = 2 * kMaxChunkEntries;
// Beyond what zstd adds to bytes that it cannot shrink.
constexpr size_t kFrameSlack = 8 << 10;

// With no branch, since the lengths of real values cannot be predicted. Returns the length.
[[gnu::always_inline]] inline unsigned put_number(char*& out, uint64_t number) {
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
      lasts_(kKindTableSize),
      places_(kMaxChunkEntries * 9),
      joined_(kMaxColumnsSize),
      packed_kinds_(kMaxChunkEntries * 16) {
  for (std::vector<char>& column : columns_) column.resize(kMaxChunkEntries * sizeof(uint64_t));
}

[[gnu::always_inline]] inline ChunkEncoder::Last& ChunkEncoder::last_of(const EntryKind& kind) {
  const uint32_t mixed = kind.site * 2 + kind.has_index + kind.owner_class * 4099 + kind.value_class * 1031;
  for (uint32_t slot = mixed % kKindTableSize;; slot = (slot + 1) % kKindTableSize) {
    Last& last = lasts_[slot];
    if (last.kind == kind && last.position != 0) [[likely]]
      return last;
    if (last.position != 0) continue;
    kinds_.push_back(kind);
    used_lasts_.push_back(slot);
    return last = {kind, static_cast<uint32_t>(kinds_.size())};
  }
}

Bytes ChunkEncoder::compress(Bytes content, std::vector<char>& room) {
  if (room.size() < content.size() + kFrameSlack) room.resize(content.size() + kFrameSlack);
  const Bytes frame = compressor_.compress(content, Compressor::Content::kBulk, room);
  if (frame.empty()) throw Error("cannot compress traced stores");
  return frame;
}

[[gnu::always_inline]] inline void ChunkEncoder::encode_on_any_cpu(std::span<const TraceEntry> entries, TimeScale scale,
                                                                   Bytes notes, TraceChunk& chunk) {
  constexpr size_t kPrefetchedEntries = 24;
  for (const uint32_t slot : used_lasts_) lasts_[slot] = {};
  used_lasts_.clear();
  kinds_.clear();
  char* const low_kinds = columns_[kKindColumn].data();
  char* const high_kinds = columns_[kHighKindColumn].data();
  char* const lengths = columns_[kLengthColumn].data();
  char* const place_lengths = places_.data();
  char* owners = place_lengths + entries.size();
  char* times = columns_[kTimeColumn].data();
  char* values = columns_[kValueColumn].data();
  char* olds = columns_[kOldColumn].data();
  Encoder indexes(columns_[kIndexColumn].data());

  // In two passes, since one would not fit in the registers.
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  uint64_t last_owner = 0;
  uint64_t last_time = 0;
  for (size_t at = 0; at < entries.size(); ++at) {
    // Another core wrote them.
    __builtin_prefetch(entries.data() + std::min(at + kPrefetchedEntries, entries.size()));
    const uint64_t owner = entries[at].owner;
    const uint64_t time = std::max(scale.to_ns(entries[at].time) / kTraceTimeUnitNs, last_time);
    lowest = std::min(lowest, owner);
    highest = std::max(highest, owner);
    const unsigned owner_length = put_number(owners, difference(owner / kWordSize, last_owner));
    place_lengths[at] = static_cast<char>(owner_length | put_number(times, time - last_time) << 4);
    last_owner = owner / kWordSize;
    last_time = time;
  }
  for (size_t at = 0; at < entries.size(); ++at) {
    const TraceEntry& entry = entries[at];
    const EntryKind kind{entry.site, entry.owner_class, entry.value_class, entry.index != 0};
    const uint64_t value = entry.value >> kind.value_shift();
    const uint64_t old = entry.old >> kind.value_shift();
    Last& last = last_of(kind);
    const uint32_t position = last.position - 1;
    const uint64_t last_value = std::exchange(last.value, value);
    if (kind.has_index) indexes.varint(difference(entry.index, std::exchange(last.index, entry.index)));
    const unsigned value_length = put_number(values, difference(value, last_value));
    const unsigned old_length = put_number(olds, old == 0 ? 0 : difference(value, old));
    lengths[at] = static_cast<char>(value_length | (old == 0 ? kOldWasZero : old_length) << 4);
    low_kinds[at] = static_cast<char>(position);
    high_kinds[at] = static_cast<char>(position >> 8);
  }
  const std::array<const char*, kNoteColumn> ends = {low_kinds + entries.size(),
                                                     high_kinds + (kinds_.size() > 256 ? entries.size() : 0),
                                                     lengths + entries.size(),
                                                     times,
                                                     values,
                                                     olds,
                                                     columns_[kIndexColumn].data() + indexes.size()};

  Encoder joined(joined_.data());
  for (size_t column = 0; column < ends.size(); ++column)
    joined(Bytes(std::as_const(columns_[column]).data(), ends[column]));
  joined(notes);
  Encoder kinds(packed_kinds_.data());
  for (const EntryKind& kind : kinds_) kinds(kind.site, kind.owner_class, kind.value_class, kind.has_index);
  chunk.count = entries.size();
  chunk.owners = {Address(lowest), Address(highest + 1)};
  chunk.kinds = {packed_kinds_.data(), kinds.size()};
  chunk.places = compress({places_.data(), owners}, packed_places_);
  chunk.columns = compress({joined_.data(), joined.size()}, packed_columns_);
}

// Without lzcnt, finding the lengths takes half the time on AMD's cores.
[[gnu::target("lzcnt,bmi2")]] void ChunkEncoder::encode_with_lzcnt(std::span<const TraceEntry> entries, TimeScale scale,
                                                                   Bytes notes, TraceChunk& chunk) {
  encode_on_any_cpu(entries, scale, notes, chunk);
}

void ChunkEncoder::encode(std::span<const TraceEntry> entries, TimeScale scale, Bytes notes, TraceChunk& chunk) {
  // Every CPU with BMI2 has lzcnt.
  if (__builtin_cpu_supports("bmi2")) return encode_with_lzcnt(entries, scale, notes, chunk);
  encode_on_any_cpu(entries, scale, notes, chunk);
}

}  // namespace heapreel::format
