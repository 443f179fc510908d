#include "format/read/chunk_decoder.h"

#include <zstd.h>

namespace heapreel::format {
namespace {

// A damaged length may reach this far past its column, before the overrun is noticed at the chunk's end.
constexpr size_t kOverrunRoom = kMaxChunkEntries * 15 + sizeof(uint64_t);

[[noreturn]] void damaged_chunk() {
  throw DamageError("a chunk of traced stores is malformed");
}

class Numbers {
 public:
  explicit Numbers(Bytes column) : next_(column.data()), end_(column.data() + column.size()) {}

  // `length` is below 16.
  uint64_t take(unsigned length) {
    static constexpr auto kMasks = [] {
      std::array<uint64_t, 16> masks{};
      for (unsigned bytes = 1; bytes < masks.size(); ++bytes) masks[bytes] = masks[bytes - 1] << 8 | 0xff;
      return masks;
    }();
    const auto word = item_at<uint64_t>({next_, sizeof(uint64_t)}, 0);
    next_ += length;
    return word & kMasks[length];
  }

  uint64_t take_difference(unsigned length) { return static_cast<uint64_t>(unzigzag(take(length))); }

  void check_all_taken() const {
    if (next_ != end_) damaged_chunk();
  }

 private:
  const char* next_;
  const char* end_;
};

}  // namespace

ChunkDecoder::ChunkDecoder()
    : decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx),
      places_(kMaxChunkEntries * 9 + kOverrunRoom),
      columns_(kMaxColumnsSize + kOverrunRoom) {}

std::vector<EntryKind> ChunkDecoder::kinds_of(const TraceChunk& chunk) {
  std::vector<EntryKind> kinds;
  for (Decoder decoder(chunk.kinds); !decoder.done();) {
    if (kinds.size() == kMaxChunkEntries) damaged_chunk();
    EntryKind& kind = kinds.emplace_back();
    decoder(kind.site, kind.owner_class, kind.value_class, kind.has_index);
  }
  return kinds;
}

Bytes ChunkDecoder::decompress(Bytes frame, std::vector<char>& room) {
  const size_t size =
      ZSTD_decompressDCtx(decompressor_.get(), room.data(), room.size() - kOverrunRoom, frame.data(), frame.size());
  if (ZSTD_isError(size) != 0) damaged_chunk();
  return {room.data(), size};
}

std::span<const uint64_t> ChunkDecoder::decode_owners(const TraceChunk& chunk) {
  const Bytes places = decompress(chunk.places, places_);
  if (chunk.count > kMaxChunkEntries || places.size() < chunk.count) damaged_chunk();
  owners_.resize(chunk.count);
  Numbers distances(places.substr(chunk.count));
  const char* lengths = places.data();
  uint64_t last = 0;
  for (uint64_t& owner : owners_) owner = last += distances.take_difference(*lengths++ & 15) * kWordSize;
  distances.check_all_taken();
  return owners_;
}

std::span<const TraceEntry> ChunkDecoder::decode_entries(const TraceChunk& chunk, std::span<const EntryKind> kinds) {
  std::array<Bytes, kColumnCount> columns;
  Decoder joined(decompress(chunk.columns, columns_));
  for (Bytes& column : columns) column = joined.bytes();
  const size_t count = owners_.size();
  const bool has_high_kinds = !columns[kHighKindColumn].empty();
  if (columns[kKindColumn].size() != count || columns[kLengthColumn].size() != count ||
      (has_high_kinds && columns[kHighKindColumn].size() != count)) {
    damaged_chunk();
  }
  notes_ = columns[kNoteColumn];

  Numbers times(columns[kTimeColumn]);
  Numbers values(columns[kValueColumn]);
  Numbers olds(columns[kOldColumn]);
  Decoder indexes(columns[kIndexColumn]);
  std::vector<std::pair<uint64_t, uint32_t>> lasts(kinds.size());
  entries_.resize(count);
  kind_positions_.resize(count);
  uint64_t time = 0;
  for (size_t at = 0; at < count; ++at) {
    const auto byte_of = [&](Column column) {
      return static_cast<unsigned>(static_cast<uint8_t>(columns[column][at]));
    };
    const size_t position = byte_of(kKindColumn) | (has_high_kinds ? byte_of(kHighKindColumn) << 8 : 0);
    if (position >= kinds.size()) damaged_chunk();
    kind_positions_[at] = position;
    const EntryKind& kind = kinds[position];
    auto& [value, index] = lasts[position];
    const unsigned lengths = byte_of(kLengthColumn);
    const bool old_was_zero = lengths >> 4 == kOldWasZero;
    time += times.take(static_cast<uint8_t>(places_[at]) >> 4);
    value += values.take_difference(lengths & 15);
    const uint64_t change = olds.take_difference(old_was_zero ? 0 : lengths >> 4);
    if (kind.has_index) index += static_cast<uint32_t>(unzigzag(indexes.varint()));
    entries_[at] = {.owner = owners_[at],
                    .value = value << kind.value_shift(),
                    .old = old_was_zero ? 0 : (value - change) << kind.value_shift(),
                    .time = time * kTraceTimeUnitNs,
                    .site = kind.site,
                    .index = index,
                    .owner_class = kind.owner_class,
                    .value_class = kind.value_class};
  }
  for (const Numbers* numbers : {&times, &values, &olds}) numbers->check_all_taken();
  return entries_;
}

}  // namespace heapreel::format
