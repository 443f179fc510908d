#include "snapshot/compression_threads.h"

#include <sched.h>

#include <algorithm>
#include <new>

namespace heapreel::snapshot {
namespace {

// The child's first thread reads, hashes and writes, which is a quarter of the work.
constexpr int kMostThreads = 3;

struct CompressionThread {
  format::ChunkQueue* queue;
  alignas(64) std::array<char, format::Compressor::kWorkspaceSize> compressor;
  alignas(64) std::array<char, 256 << 10> stack;
};

int assist(void* argument) {
  CompressionThread& self = *static_cast<CompressionThread*>(argument);
  format::Compressor compressor(self.compressor);
  self.queue->assist(compressor);
  return 0;
}

}  // namespace

size_t compression_threads_workspace_size() {
  return kMostThreads * sizeof(CompressionThread);
}

// pthread_create would need locks that the fork may have inherited.
void start_compression_threads(format::ChunkQueue& queue, std::span<char> workspace) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  for (int number = 0; number < std::min(CPU_COUNT(&cores) - 1, kMostThreads); ++number) {
    if (number == 0) queue.expect_assistants();
    auto* const thread = new (workspace.data() + number * sizeof(CompressionThread)) CompressionThread;
    thread->queue = &queue;
    clone(assist, thread->stack.end(), CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM,
          thread);
  }
}

}  // namespace heapreel::snapshot
