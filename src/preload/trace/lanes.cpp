#include "preload/trace/lanes.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace heapreel::preload {
namespace {

// So that a program of short-lived threads does not pile them up until the next cut.
constexpr uint32_t kLanesBetweenSweeps = 256;

bool ask_for_barrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

Lanes::Lanes(ChunkPacker& packer)
    : packer_(packer), needs_fence_(!ask_for_barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) {}

Lane& Lanes::make_own() {
  struct Ending {
    ~Ending() {
      if (own_ != nullptr) std::exchange(own_, nullptr)->has_ended = true;
    }
  };
  thread_local const Ending ending;
  const std::lock_guard lock(mutex_);
  if (++lanes_made_ % kLanesBetweenSweeps == 0 && bars_ == 0) {
    lanes_.remove_if([&](Lane& lane) {
      if (!lane.has_ended) return false;
      seal(lane);
      return true;
    });
  }
  own_ = &lanes_.emplace_back();
  own_->number = lanes_made_;
  return *own_;
}

void Lanes::seal(Lane& lane) {
  if (!lane.chunk) return;
  RawChunk& chunk = *lane.chunk;
  chunk.header.count = lane.next - chunk.entries.get();
  lane.next = lane.end = nullptr;
  if (chunk.header.count == 0) return lane.chunk.reset();
  // A thread that stores little keeps little memory.
  lane.capacity = std::clamp(std::bit_ceil(chunk.header.count * 2), 32U, format::kMaxChunkEntries);
  chunk.header.lane = lane.number;
  chunk.header.sequence = lane.sequence++;
  chunk.earlier_tick = std::exchange(lane.last_tick, chunk.entries[chunk.header.count - 1].time);
  packer_.submit(std::move(lane.chunk));
}

void Lanes::bar() {
  const std::lock_guard lock(mutex_);
  if (bars_++ > 0) return;
  ++turn_;
  // A filter that came since may refuse the call. No core keeps a store to itself for as long as this sleep.
  const timespec pause = to_timespec(20'000);
  if (!needs_fence_ && !ask_for_barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) nanosleep(&pause, nullptr);
  for (const Lane& lane : lanes_) {
    while (lane.is_inside) nanosleep(&pause, nullptr);
  }
}

void Lanes::unbar() {
  const std::lock_guard lock(mutex_);
  if (--bars_ == 0) ++turn_;
}

void Lanes::start_over() {
  const std::lock_guard lock(mutex_);
  for (Lane& lane : lanes_) lane.sequence = lane.last_tick = 0;
}

void Lanes::seal_all() {
  const std::lock_guard lock(mutex_);
  lanes_.remove_if([&](Lane& lane) {
    if (lane.chunk) lane.stack_counts = {};
    seal(lane);
    return lane.has_ended.load();
  });
}

}  // namespace heapreel::preload
