#include <random>

#include "format/read/chunk_decoder.h"
#include "format/write/chunk_encoder.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using format::TraceEntry;

std::vector<TraceEntry> random_trace_entries(std::mt19937_64& random, size_t count, uint32_t sites) {
  const auto any_length = [&] { return random() % 4 == 0 ? 0 : random() >> random() % 64; };
  std::vector<TraceEntry> entries(count);
  uint64_t time = 0;
  for (TraceEntry& entry : entries) {
    const bool is_reference = random() % 3 == 0;
    const uint64_t mask = is_reference ? ~uint64_t{7} : ~uint64_t{0};
    time += (any_length() >> 32) * format::kTraceTimeUnitNs;
    entry = {.owner = any_length() >> 16 << 3,
             .value = any_length() & mask,
             .old = any_length() & mask,
             .time = time,
             .site = static_cast<uint32_t>(1 + random() % sites),
             .index = static_cast<uint32_t>(any_length() >> 33),
             .owner_class = static_cast<uint32_t>(1 + random() % 2),
             .value_class = is_reference ? 9U : 0};
  }
  return entries;
}

TEST_CASE("traced stores come back from a chunk as they went in") {
  std::mt19937_64 random(14);
  format::ChunkEncoder encoder;
  format::ChunkDecoder decoder;
  for (const size_t count : {1U, 2U, 255U, 3000U, format::kMaxChunkEntries}) {
    for (const uint32_t sites : {1, 30, 1 << 21}) {
      CAPTURE(count, sites);
      const std::vector<TraceEntry> entries = random_trace_entries(random, count, sites);
      const std::string notes(random() % format::kMaxNotesSize, 'n');
      format::TraceChunk chunk;
      encoder.encode(entries, {}, notes, chunk);
      CHECK(std::ranges::all_of(entries,
                                [&](const TraceEntry& each) { return chunk.owners.contains(Address(each.owner)); }));
      REQUIRE(decoder.decode_owners(chunk).size() == count);
      const auto decoded = decoder.decode_entries(chunk, format::ChunkDecoder::kinds_of(chunk));
      CHECK((format::as_bytes(decoded) == format::as_bytes(std::span(entries))));
      CHECK((decoder.notes() == notes));
    }
  }
}

TEST_CASE("a chunk whose parts do not fit one another is damage") {
  std::mt19937_64 random(15);
  format::ChunkEncoder encoder;
  format::ChunkEncoder other_encoder;
  format::ChunkDecoder decoder;
  format::TraceChunk whole;
  format::TraceChunk other;
  encoder.encode(random_trace_entries(random, 500, 30), {}, "", whole);
  other_encoder.encode(random_trace_entries(random, 499, 30), {}, "", other);
  std::vector<format::TraceChunk> damaged(5, whole);
  damaged[0].count = 400;
  damaged[1].count = format::kMaxChunkEntries + 1;
  damaged[2].columns = other.columns;
  damaged[3].kinds = whole.kinds.substr(0, 4);
  damaged[4].places.remove_suffix(1);
  for (const format::TraceChunk& chunk : damaged) {
    const auto decode = [&] {
      decoder.decode_owners(chunk);
      decoder.decode_entries(chunk, format::ChunkDecoder::kinds_of(chunk));
    };
    CHECK_THROWS_AS(decode(), DamageError);
  }
}

}  // namespace
}  // namespace heapreel::test
