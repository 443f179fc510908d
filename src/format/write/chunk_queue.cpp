#include "format/write/chunk_queue.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace heapreel::format {

bool ChunkQueue::compress_one(Compressor& compressor) {
  size_t number = taken_;
  do {
    if (number == submitted_) return false;
  } while (!taken_.compare_exchange_weak(number, number + 1));
  Chunk& chunk = chunks_[number % length_];
  chunk.compressed = compressor.compress_pages(chunk.content, chunk.compressed_buffer.data());
  is_compressed_[number % length_] = true;
  return true;
}

void ChunkQueue::write_oldest(Writer write) {
  const size_t place = written_++ % length_;
  while (!is_compressed_[place].exchange(false)) {
    if (!compress_one(compressor_)) sched_yield();
  }
  write(chunks_[place]);
}

void ChunkQueue::submit(Writer write) {
  if (++submitted_ - written_ == length_) write_oldest(write);
}

void ChunkQueue::finish(Writer write) {
  while (written_ < submitted_) write_oldest(write);
  finished_ = true;
}

void ChunkQueue::assist(Compressor& compressor) {
  constexpr timespec kNap = {0, 50'000};
  while (!finished_) {
    if (!compress_one(compressor)) syscall(SYS_nanosleep, &kNap, nullptr);
  }
}

}  // namespace heapreel::format
