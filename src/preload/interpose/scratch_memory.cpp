#include "preload/interpose/scratch_memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "memory/live_memory.h"

// glibc runs these handlers itself, on cancellation and on longjmp, with no help from the frame's language.
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer* buffer, void (*routine)(void*), void* argument);
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer* buffer, int execute);

namespace heapreel::preload {
namespace {

constexpr size_t kUsualBlockSize = 256 << 10;
constexpr size_t kLargestSize = size_t{1} << 40;

// Blocks of the usual size that no call is using. Mapping one for each call would cost more than most calls.
std::array<std::atomic<void*>, 16> spare_blocks;

// An inaccessible page follows the block.
void* take_block(size_t size) {
  for (std::atomic<void*>& spare : spare_blocks) {
    if (void* const block = size == kUsualBlockSize && spare != nullptr ? spare.exchange(nullptr) : nullptr)
      return block;
  }
  const int saved_errno = errno;
  void* block = mmap(nullptr, size + kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block != MAP_FAILED && mprotect(block, size, PROT_READ | PROT_WRITE) != 0) {
    munmap(std::exchange(block, MAP_FAILED), size + kPageSize);
  }
  errno = saved_errno;
  return block == MAP_FAILED ? nullptr : block;
}

void give_back(void* block, size_t size) {
  for (std::atomic<void*>& spare : spare_blocks) {
    if (void* none = nullptr; size == kUsualBlockSize && spare.compare_exchange_strong(none, block)) return;
  }
  const int saved_errno = errno;
  munmap(block, size + kPageSize);
  errno = saved_errno;
}

// Stops at memory that the VM has not committed. Returns how much it copied.
size_t copy_readable(char* out, Address from, size_t size) {
  size_t done = 0;
  while (done < size) {
    const size_t step = std::min(size - done, kPageSize - (from + done).page_offset());
    if (!memory::LiveMemory().read(from + done, out + done, step)) break;
    done += step;
  }
  return done;
}

}  // namespace

// Lies at the start of its memory, which is handed out from the end.
struct ScratchMemory::Block {
  Block* next;
  size_t size;
  Address lowest_used;

  void* carve(size_t wanted, size_t page_offset) {
    if (lowest_used - Address::of(this + 1) < wanted + kPageSize) return nullptr;
    lowest_used = (lowest_used - wanted - page_offset).page_floor() + page_offset;
    return memory::as_pointer(lowest_used);
  }
};

struct ScratchMemory::Mirror {
  Mirror* next;
  char* destination;
  const char* before;
  const char* after;
  size_t size;

  // Other threads may be writing the bytes in between.
  void copy_changes() const {
    for (size_t start = 0; start < size;) {
      start = std::mismatch(before + start, before + size, after + start).first - before;
      const size_t end =
          std::mismatch(before + start, before + size, after + start, std::not_equal_to()).first - before;
      deliver(destination + start, after + start, end - start);
      start = end;
    }
  }
};

void ScratchMemory::begin() {
  _pthread_cleanup_push(&cleanup_, release, this);
}

void ScratchMemory::end() {
  for (const Mirror* mirror = mirrors_; mirror != nullptr; mirror = mirror->next) mirror->copy_changes();
  _pthread_cleanup_pop(&cleanup_, 1);
}

void ScratchMemory::release(void* scratch) {
  for (Block*& blocks = static_cast<ScratchMemory*>(scratch)->blocks_; blocks != nullptr;) {
    Block* const block = std::exchange(blocks, blocks->next);
    give_back(block, block->size);
  }
}

void* ScratchMemory::allocate(size_t size, size_t page_offset) {
  if (size > kLargestSize) return nullptr;
  if (void* const carved = blocks_ != nullptr ? blocks_->carve(size, page_offset) : nullptr) return carved;
  const size_t block_size = std::max(kUsualBlockSize, Address(size).page_ceiling().value + 2 * kPageSize);
  void* const block = take_block(block_size);
  if (block == nullptr) return nullptr;
  blocks_ = new (block) Block{blocks_, block_size, Address::of(block) + block_size};
  return blocks_->carve(size, page_offset);
}

void* ScratchMemory::stand_in(void* destination, size_t size) {
  void* const place = is_in_heap(destination) ? allocate(size, Address::of(destination).page_offset()) : nullptr;
  return place != nullptr ? place : destination;
}

void* ScratchMemory::mirror(void* destination, size_t size) {
  auto* const after = static_cast<char*>(stand_in(destination, size));
  void* const place = after != destination ? allocate(sizeof(Mirror) + size) : nullptr;
  if (place == nullptr) return destination;
  char* const before = static_cast<char*>(place) + sizeof(Mirror);
  size = copy_readable(before, Address::of(destination), size);
  if (size == 0) return destination;
  std::memcpy(after, before, size);
  mirrors_ = new (place) Mirror{mirrors_, static_cast<char*>(destination), before, after, size};
  return after;
}

void deliver(void* destination, const void* stand_in, size_t size) {
  if (destination != stand_in) std::memcpy(destination, stand_in, size);
}

}  // namespace heapreel::preload
