#pragma once

// Appends one epoch to a recording. Runs in the forked child: allocates nothing and throws nothing.

#include <atomic>

#include "format/write/chunk_queue.h"
#include "format/write/ring.h"

namespace heapreel::format {

// Makes the index end just before `epoch`, which takes back an entry whose child died before it could report it. The
// index is open for reading and writing. Returns 0, kForeignIndex or an errno value.
int rewind_index(int index_file, uint64_t epoch);
inline constexpr int kForeignIndex = EILSEQ;

// After a failed write every call does nothing, and commit() returns the error.
class EpochWriter final : public RecordSink {
 public:
  static size_t workspace_size();

  // Both descriptors are open for appending. `workspace` is aligned to 64 bytes.
  EpochWriter(int data_file, int index_file, Address heap_start, std::span<char> workspace);

  // From now on the ring is asked before each write.
  void stay_within(Ring& ring) { ring_ = &ring; }

  // Fails with ENOSPC rather than take the last of the volume's space, which the program may need.
  void spare_the_volume();
  // From now on `time_ns` is set to the monotonic clock's time whenever a block has been written.
  void show_progress(std::atomic<uint64_t>& time_ns) { progress_ns_ = &time_ns; }

  // How the heap's references are encoded. This only helps compression. Call it before adding pages.
  void expect_references(Address base, uint32_t shift) {
    reference_base_ = base;
    reference_shift_ = shift;
  }

  // Pages come in address order.
  void add_page(Address address, const void* content, const PageMask& left_out = {});
  void add_left_out_page(Address address);
  void finish_pages();
  ChunkQueue& chunks() { return chunks_; }

  // Records go to the stream that was selected last.
  void select(Stream stream);
  char* reserve(size_t size) override;
  // Adds whole records that are already encoded. One that is cut short fails the epoch.
  void append(Bytes records);

  void add_mark(Bytes name);

  // Completes `entry` with what was written and appends it to the index. Returns 0 or an errno value.
  int commit(IndexEntry entry);
  const IndexEntry& committed() const { return written_; }

  bool failed() const { return error_ != 0; }

 private:
  uint64_t write_records(Bytes records);
  uint64_t write_block(BlockHeader header, Bytes content, Bytes compressed);
  void write_stream_block(Stream stream, BufferSink& records);
  void end_page_run();
  void end_left_out_run();
  void put_page_record(const auto& record);
  void submit_chunk();
  void write_chunk(const ChunkQueue::Chunk& chunk);
  void flush_output();
  void confirm_writes(int file);

  int data_file_;
  int index_file_;
  Address heap_start_;
  Ring* ring_ = nullptr;
  int error_ = 0;
  uint64_t begin_offset_ = 0;
  uint64_t offset_ = 0;
  uint64_t confirmed_offset_ = 0;
  uint64_t last_allowed_offset_ = UINT64_MAX;
  std::atomic<uint64_t>* progress_ns_ = nullptr;
  IndexEntry written_;

  std::span<char> unused_workspace_;
  std::span<char> take_workspace(size_t size);
  Compressor compressor_;
  ChunkQueue chunks_;
  std::span<char> output_;
  size_t output_size_ = 0;
  BufferSink contents_;

  Stream stream_ = Stream::kLayout;
  BufferSink stream_records_;

  BufferSink chunk_records_;
  PagePacker& packer_;
  AddressRange left_out_run_;
  Address reference_base_;
  uint32_t reference_shift_ = 0;
  Encoder runs_{chunks_.filling().runs_buffer.data()};
  AddressRange run_;
  Address last_run_end_;
};

}  // namespace heapreel::format
