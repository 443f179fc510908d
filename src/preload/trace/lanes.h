#pragma once

#include <jni.h>

#include <list>

#include "preload/trace/chunk_packer.h"
#include "preload/trace/stack_sampler.h"

namespace heapreel::preload {

// What one platform thread logs. It belongs to that thread while it is inside, and else to whoever has barred the
// lanes.
struct alignas(64) Lane {
  std::atomic<bool> is_inside = false;
  // The chunk is good while the lanes' turn and the VM's count of collections are these.
  uint32_t turn = 1;
  uint32_t vm_collections = 0;
  format::TraceEntry* next = nullptr;
  format::TraceEntry* end = nullptr;
  // The java.lang.Thread of the last entry, and the word that held its name.
  uint64_t actor = 0;
  uint64_t actor_name = 0;
  TraceClock::Stamps stamps;

  std::unique_ptr<RawChunk> chunk;
  uint32_t number = 0;
  uint32_t capacity = 32;
  uint64_t sequence = 0;
  uint64_t last_tick = 0;
  std::atomic<bool> has_ended = false;
  std::array<Address, 64> noted_referents;  // In this chunk.
  StackSampler::Counts stack_counts{};
};

// Keeps probes out of the collector's pauses and of cuts. A probe runs as native code, which a safepoint does not stop.
// Probes never wait for one another, and entering costs them no fence where the kernel can supply one.
class Lanes {
 public:
  explicit Lanes(ChunkPacker& packer);

  // The calling thread's. Null until it has made one.
  static Lane* own() { return own_; }
  Lane& make_own();

  // Gives the turn, which changes whenever the lanes are barred, and is odd while they are. No JNI call may be made
  // before leaving, as it would wait for the safepoint that waits for this thread.
  uint32_t enter(Lane& lane) const {
    lane.is_inside.store(true, std::memory_order_relaxed);
    if (needs_fence_) std::atomic_thread_fence(std::memory_order_seq_cst);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return turn_.load(std::memory_order_acquire);
  }
  static void leave(Lane& lane) { lane.is_inside.store(false, std::memory_order_release); }

  // Hands on the lane's entries, if it has any.
  void seal(Lane& lane);

  // Returns once no probe is inside. These nest, and are for one thread at a time.
  void bar();
  void unbar();
  // While barred.
  void seal_all();
  // After that, for another recording.
  void start_over();

 private:
  static inline thread_local Lane* own_ __attribute__((tls_model("initial-exec"))) = nullptr;

  ChunkPacker& packer_;
  const bool needs_fence_;
  std::atomic<uint32_t> turn_ = 2;
  alignas(64) std::mutex mutex_;
  std::list<Lane> lanes_;
  uint32_t lanes_made_ = 0;
  int bars_ = 0;
};

}  // namespace heapreel::preload
