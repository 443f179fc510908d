#include "format/write/epoch_writer.h"

#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "format/page_filter.h"

namespace heapreel::format {
namespace {

constexpr size_t kOutputSize = 2 * kMaxBlockSize;
using Chunks = std::array<ChunkQueue::Chunk, ChunkQueue::kLength>;
// Blocks end once they pass these sizes. Small buffers stay in the cache and cost the child few page faults.
constexpr size_t kUsualBlockSize = 128 << 10;
constexpr size_t kUsualWriteSize = 256 << 10;
// So that no one call waits long for a slow server.
constexpr uint64_t kMostUnconfirmed = 8 << 20;
constexpr uint64_t kMostSpared = 64 << 20;

// A Decoder would throw, which the child may not.
std::optional<uint64_t> take_varint(Bytes& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace

int rewind_index(int index_file, uint64_t epoch) {
  constexpr off_t kEntrySize = sizeof(IndexEntry);
  const off_t size = lseek(index_file, 0, SEEK_END);
  if (size < 0) return errno;
  off_t end = size - size % kEntrySize;
  IndexEntry last;
  for (; end > 0; end -= kEntrySize) {
    if (lseek(index_file, end - kEntrySize, SEEK_SET) < 0 || read(index_file, &last, sizeof last) < 0) return errno;
    if (last.epoch != epoch) break;
  }
  if (end == 0 ? epoch != 0 : last.epoch + 1 != epoch || last.checksum != last.compute_checksum()) return kForeignIndex;
  return end == size || ftruncate(index_file, end) == 0 ? 0 : errno;
}

size_t EpochWriter::workspace_size() {
  return Compressor::kWorkspaceSize + sizeof(Chunks) + kOutputSize + 3 * kMaxBlockSize + sizeof(PagePacker);
}

EpochWriter::EpochWriter(int data_file, int index_file, Address heap_start, std::span<char> workspace)
    : data_file_(data_file),
      index_file_(index_file),
      heap_start_(heap_start),
      unused_workspace_(workspace),
      compressor_(take_workspace(Compressor::kWorkspaceSize)),
      chunks_(*new (take_workspace(sizeof(Chunks)).data()) Chunks, compressor_),
      output_(take_workspace(kOutputSize)),
      contents_(take_workspace(kMaxBlockSize)),
      stream_records_(take_workspace(kMaxBlockSize)),
      chunk_records_(take_workspace(kMaxBlockSize)),
      packer_(*new (take_workspace(sizeof(PagePacker)).data()) PagePacker),
      last_run_end_(heap_start) {
  const off_t end = lseek(data_file, 0, SEEK_END);
  if (end < 0) error_ = errno;
  begin_offset_ = confirmed_offset_ = offset_ = end;
}

void EpochWriter::spare_the_volume() {
  struct statfs volume {};
  if (syscall(SYS_fstatfs, data_file_, &volume) != 0 || volume.f_blocks == 0) return;
  const uint64_t free = volume.f_bavail * volume.f_frsize;
  const uint64_t spared = std::min<uint64_t>(kMostSpared, volume.f_blocks * volume.f_frsize / 16);
  last_allowed_offset_ = begin_offset_ + free - std::min(free, spared);
}

std::span<char> EpochWriter::take_workspace(size_t size) {
  const std::span<char> taken = unused_workspace_.first(size);
  unused_workspace_ = unused_workspace_.subspan(size);
  return taken;
}

void EpochWriter::add_page(Address address, const void* content, const PageMask& left_out) {
  if (address != run_.end) {
    end_page_run();
    run_.begin = address;
  }
  run_.end = address + kPageSize;
  packer_.add(content, left_out, filter_origin(address, reference_base_, reference_shift_), reference_shift_,
              chunks_.filling().content_buffer.data());
  ++written_.stored_pages;
  if (packer_.is_full()) submit_chunk();
}

void EpochWriter::add_left_out_page(Address address) {
  if (address != left_out_run_.end) {
    end_left_out_run();
    left_out_run_.begin = address;
  }
  left_out_run_.end = address + kPageSize;
  ++written_.left_out_pages;
}

void EpochWriter::put_page_record(const auto& record) {
  chunk_records_.put(record);
  if (chunk_records_.bytes().size() >= kUsualBlockSize) write_stream_block(Stream::kPages, chunk_records_);
}

void EpochWriter::end_left_out_run() {
  const AddressRange run = std::exchange(left_out_run_, {});
  if (!run.empty()) put_page_record(LeftOutPages{(run.begin - heap_start_) / kPageSize, run.size() / kPageSize});
}

void EpochWriter::end_page_run() {
  if (run_.empty()) return;
  runs_((run_.begin - last_run_end_) / kPageSize, run_.size() / kPageSize);
  last_run_end_ = run_.end;
  run_ = {};
}

void EpochWriter::submit_chunk() {
  if (packer_.is_empty()) return;
  end_page_run();
  ChunkQueue::Chunk& chunk = chunks_.filling();
  chunk.content = packer_.finish(chunk.content_buffer.data());
  chunk.runs = {chunk.runs_buffer.data(), runs_.size()};
  chunks_.submit([&](const ChunkQueue::Chunk& ready) { write_chunk(ready); });
  runs_ = Encoder(chunks_.filling().runs_buffer.data());
  last_run_end_ = heap_start_;
}

void EpochWriter::write_chunk(const ChunkQueue::Chunk& chunk) {
  const BlockHeader header{.content = Content::kPackedPages, .filter_shift = static_cast<uint8_t>(reference_shift_)};
  put_page_record(PageChunk{write_block(header, chunk.content, chunk.compressed), chunk.runs});
}

void EpochWriter::finish_pages() {
  end_left_out_run();
  submit_chunk();
  chunks_.finish([&](const ChunkQueue::Chunk& ready) { write_chunk(ready); });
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
  while (!records.empty()) {
    const char* const start = records.data();
    const std::optional<uint64_t> body_size = take_varint(records) ? take_varint(records) : std::nullopt;
    if (!body_size || *body_size > records.size()) {
      error_ = EBADMSG;
      return;
    }
    records.remove_prefix(*body_size);
    const size_t size = records.data() - start;
    if (char* out = reserve(size)) std::memcpy(out, start, size);
  }
}

void EpochWriter::add_mark(Bytes name) {
  contents_.put(Mark{name});
  written_.flags |= IndexEntry::kMarked;
}

void EpochWriter::write_stream_block(Stream stream, BufferSink& records) {
  if (records.bytes().empty()) return;
  // Traced stores come compressed.
  const uint64_t offset =
      stream == Stream::kTraceStores ? write_block({}, records.bytes(), {}) : write_records(records.bytes());
  if (!contents_.put(BlockRef{stream, offset})) error_ = EFBIG;
  written_.streams |= 1U << static_cast<unsigned>(stream);
  records.clear();
}

uint64_t EpochWriter::write_records(Bytes records) {
  if (failed()) return 0;
  char* const in_place = output_.data() + output_size_ + sizeof(BlockHeader);
  return write_block({}, records, compressor_.compress(records, Compressor::Content::kRecords, in_place));
}

uint64_t EpochWriter::write_block(BlockHeader header, Bytes content, Bytes compressed) {
  if (failed()) return 0;
  char* const block = output_.data() + output_size_;
  const Bytes stored = compressed.empty() ? content : compressed;
  std::memmove(block + sizeof header, stored.data(), stored.size());
  header.codec = compressed.empty() ? Codec::kNone : Codec::kZstd;
  header.size = content.size();
  header.stored_size = stored.size();
  std::memcpy(block, &header, sizeof header);
  const size_t block_size = sizeof header + stored.size();
  header.checksum = block_checksum({block, block_size}, offset_);
  std::memcpy(block, &header, sizeof header);

  output_size_ += block_size;
  offset_ += block_size;
  if (output_size_ >= kUsualWriteSize) flush_output();
  if (progress_ns_ != nullptr) *progress_ns_ = now_ns();
  return offset_ - block_size;
}

void EpochWriter::flush_output() {
  if (!failed() && ring_ != nullptr) error_ = ring_->make_room(output_size_);
  if (!failed() && offset_ > last_allowed_offset_) error_ = ENOSPC;
  if (!failed() && !write_fully(data_file_, {output_.data(), output_size_})) error_ = errno;
  output_size_ = 0;
  if (offset_ - confirmed_offset_ < kMostUnconfirmed) return;
  confirm_writes(data_file_);
  confirmed_offset_ = offset_;
}

void EpochWriter::confirm_writes(int file) {
  if (!failed()) error_ = flush_to_server(file);
}

int EpochWriter::commit(IndexEntry entry) {
  finish_pages();
  write_stream_block(Stream::kPages, chunk_records_);
  write_stream_block(stream_, stream_records_);
  entry.contents_offset = write_records(contents_.bytes());
  flush_output();
  confirm_writes(data_file_);

  entry.begin_offset = begin_offset_;
  entry.end_offset = offset_;
  entry.stored_pages = written_.stored_pages;
  entry.left_out_pages = written_.left_out_pages;
  entry.streams = written_.streams;
  entry.flags |= written_.flags;
  entry.checksum = entry.compute_checksum();
  written_ = entry;
  if (failed()) {
    // The next epoch, or the program, needs the room that this one took.
    if (ftruncate(data_file_, static_cast<off_t>(begin_offset_)) != 0 && error_ == Ring::kNoRoom) error_ = errno;
    return error_;
  }
  if (!write_fully(index_file_, format::as_bytes(std::span(&entry, 1)))) error_ = errno;
  confirm_writes(index_file_);
  return error_;
}

}  // namespace heapreel::format
