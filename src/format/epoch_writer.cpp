#include "format/epoch_writer.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <unistd.h>
#include <zstd.h>

#include <cerrno>

#include "format/page_filter.h"

namespace heapreel::format {
namespace {

// Pages are most of the child's work, and the program competes with it for a core.
constexpr int kPageLevel = -1;
constexpr int kRecordLevel = 1;

constexpr size_t kCompressorSize = 2 << 20;
constexpr size_t kOutputSize = 2 * kMaxBlockSize;
constexpr size_t kChunkSize = kMaxPagesPerChunk * kPageSize;
// Blocks end once they pass these sizes. Small buffers stay in the cache and cost the child few page faults.
constexpr size_t kUsualBlockSize = 128 << 10;
constexpr size_t kUsualWriteSize = 256 << 10;

}  // namespace

size_t EpochWriter::workspace_size() {
  return kCompressorSize + kOutputSize + 3 * kMaxBlockSize + kChunkSize + sizeof origins_;
}

EpochWriter::EpochWriter(int data_file, int index_file, Address heap_start, std::span<char> workspace)
    : data_file_(data_file),
      index_file_(index_file),
      heap_start_(heap_start),
      unused_workspace_(workspace),
      compressor_(ZSTD_initStaticCCtx(take_workspace(kCompressorSize).data(), kCompressorSize)),
      output_(take_workspace(kOutputSize)),
      contents_(take_workspace(kMaxBlockSize)),
      stream_records_(take_workspace(kMaxBlockSize)),
      chunk_records_(take_workspace(kMaxBlockSize)),
      chunk_pages_(take_workspace(kChunkSize + sizeof origins_)),
      last_run_end_(heap_start) {
  const off_t end = lseek(data_file, 0, SEEK_END);
  if (end < 0) error_ = errno;
  begin_offset_ = offset_ = end;
}

std::span<char> EpochWriter::take_workspace(size_t size) {
  const std::span<char> taken = unused_workspace_.first(size);
  unused_workspace_ = unused_workspace_.subspan(size);
  return taken;
}

void EpochWriter::add_page(Address address, const void* content) {
  if (address != run_.end) {
    end_page_run();
    run_.begin = address;
  }
  run_.end = address + kPageSize;
  uint32_t& origin = origins_[chunk_pages_.bytes().size() / kPageSize];
  origin = filter_origin(address, reference_base_, reference_shift_);
  filter_page(content, chunk_pages_.reserve(kPageSize), origin, reference_shift_);
  ++written_.stored_pages;
  if (chunk_pages_.bytes().size() == kChunkSize) write_chunk();
}

void EpochWriter::end_page_run() {
  if (run_.empty()) return;
  runs_((run_.begin - last_run_end_) / kPageSize, run_.size() / kPageSize);
  last_run_end_ = run_.end;
  run_ = {};
}

void EpochWriter::write_chunk() {
  if (chunk_pages_.bytes().empty()) return;
  end_page_run();
  const Bytes origins = format::as_bytes(std::span(origins_).first(chunk_pages_.bytes().size() / kPageSize));
  origins.copy(chunk_pages_.reserve(origins.size()), origins.size());
  const uint64_t offset = write_block(chunk_pages_.bytes(), Content::kPages);
  chunk_records_.put(PageChunk{offset, {run_bytes_.data(), runs_.size()}});
  if (chunk_records_.bytes().size() >= kUsualBlockSize) write_stream_block(Stream::kPages, chunk_records_);
  chunk_pages_.clear();
  runs_ = Encoder(run_bytes_.data());
  last_run_end_ = heap_start_;
}

void EpochWriter::select(Stream stream) {
  write_stream_block(stream_, stream_records_);
  stream_ = stream;
}

char* EpochWriter::reserve(size_t size) {
  if (stream_records_.bytes().size() + size > kUsualBlockSize) write_stream_block(stream_, stream_records_);
  return stream_records_.reserve(size);
}

void EpochWriter::append(Bytes records) {
  const char* start = records.data();
  for_each_record(records, [&](const AnyRecord& record) {
    const char* end = record.body.data() + record.body.size();
    if (char* out = reserve(end - start)) std::memcpy(out, start, end - start);
    start = end;
  });
}

void EpochWriter::add_mark(Bytes name) {
  contents_.put(Mark{name});
  written_.flags |= IndexEntry::kMarked;
}

void EpochWriter::write_stream_block(Stream stream, BufferSink& records) {
  if (records.bytes().empty()) return;
  if (!contents_.put(BlockRef{stream, write_block(records.bytes(), Content::kRecords)})) error_ = EFBIG;
  written_.streams |= 1U << static_cast<unsigned>(stream);
  records.clear();
}

uint64_t EpochWriter::write_block(Bytes content, Content kind) {
  if (failed()) return 0;
  char* const block = output_.data() + output_size_;
  char* const stored = block + sizeof(BlockHeader);
  BlockHeader header{.codec = Codec::kZstd, .size = static_cast<uint32_t>(content.size())};
  if (kind == Content::kPages) {
    header.filtered = 1;
    header.filter_shift = reference_shift_;
  }
  const int level = kind == Content::kPages ? kPageLevel : kRecordLevel;
  size_t stored_size = ZSTD_compressCCtx(compressor_, stored, content.size(), content.data(), content.size(), level);
  if (ZSTD_isError(stored_size) != 0) {
    header.codec = Codec::kNone;
    stored_size = content.copy(stored, content.size());
  }
  header.stored_size = stored_size;
  std::memcpy(block, &header, sizeof header);
  const size_t block_size = sizeof header + stored_size;
  header.checksum = block_checksum({block, block_size}, offset_);
  std::memcpy(block, &header, sizeof header);

  output_size_ += block_size;
  offset_ += block_size;
  if (output_size_ >= kUsualWriteSize) flush_output();
  return offset_ - block_size;
}

void EpochWriter::flush_output() {
  if (!failed() && ring_ != nullptr) error_ = ring_->make_room(output_size_);
  if (!failed() && !write_fully(data_file_, {output_.data(), output_size_})) error_ = errno;
  output_size_ = 0;
}

int EpochWriter::commit(IndexEntry entry) {
  write_chunk();
  write_stream_block(Stream::kPages, chunk_records_);
  write_stream_block(stream_, stream_records_);
  entry.contents_offset = write_block(contents_.bytes(), Content::kRecords);
  flush_output();

  entry.begin_offset = begin_offset_;
  entry.end_offset = offset_;
  entry.stored_pages = written_.stored_pages;
  entry.streams = written_.streams;
  entry.flags |= written_.flags;
  entry.checksum = entry.compute_checksum();
  if (!failed() && !write_fully(index_file_, format::as_bytes(std::span(&entry, 1)))) error_ = errno;
  // The next epoch needs the room that this one took.
  if (error_ == Ring::kNoRoom && ftruncate(data_file_, static_cast<off_t>(begin_offset_)) != 0) error_ = errno;
  return error_;
}

}  // namespace heapreel::format
