#pragma once

#include <atomic>

#include "base/function_ref.h"
#include "format/files.h"
#include "format/packed_pages.h"
#include "format/write/compressor.h"

namespace heapreel::format {

// Blocks of pages on their way through compression, which other threads may help with. They come out in order.
// Allocates nothing. All but assist() is for one thread.
class ChunkQueue {
 public:
  static constexpr size_t kCapacity = PagePacker::kCapacity;

  struct Chunk {
    std::array<char, kCapacity> content_buffer;
    std::array<char, kCapacity> compressed_buffer;
    std::array<char, kMaxPagesPerChunk * 2 * kMaxVarintSize> runs_buffer;
    Bytes content;
    Bytes compressed;
    Bytes runs;
  };
  using Writer = FunctionRef<void(const Chunk&)>;

  static constexpr size_t kLength = 8;
  // `chunks` is left untouched until it is needed.
  ChunkQueue(std::span<Chunk, kLength> chunks, Compressor& compressor) : chunks_(chunks), compressor_(compressor) {}

  Chunk& filling() { return chunks_[submitted_ % length_]; }
  void submit(Writer write);
  // Also sends the assistants home.
  void finish(Writer write);

  // Before the first chunk is filled.
  void expect_assistants() { length_ = kLength; }
  // Returns after finish(). It touches no thread-local storage, so a raw thread may run it.
  void assist(Compressor& compressor);

 private:
  bool compress_one(Compressor& compressor);
  void write_oldest(Writer write);

  std::span<Chunk, kLength> chunks_;
  Compressor& compressor_;
  size_t length_ = 1;  // One chunk stays in the cache.
  std::atomic<size_t> submitted_ = 0;
  std::atomic<size_t> taken_ = 0;
  size_t written_ = 0;
  std::array<std::atomic<bool>, kLength> is_compressed_{};
  std::atomic<bool> finished_ = false;
};

}  // namespace heapreel::format
