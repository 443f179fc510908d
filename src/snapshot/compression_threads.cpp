#include "snapshot/compression_threads.h"

#include <sched.h>

#include <algorithm>
#include <new>

namespace heapreel::snapshot {
namespace {

// The child's first thread reads, hashes and writes, which is a quarter of the work.
constexpr int kMostAssistants = 3;

struct Assistant {
  format::ChunkQueue* queue;
  alignas(64) std::array<char, format::Compressor::kWorkspaceSize> compressor;
  alignas(64) std::array<char, 256 << 10> stack;
};

int assist(void* argument) {
  Assistant& self = *static_cast<Assistant*>(argument);
  format::Compressor compressor(self.compressor);
  self.queue->assist(compressor);
  return 0;
}

}  // namespace

size_t assistants_workspace_size() {
  return kMostAssistants * sizeof(Assistant);
}

// pthread_create would need locks that the fork may have inherited.
void start_assistants(format::ChunkQueue& queue, std::span<char> workspace) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  for (int number = 0; number < std::min(CPU_COUNT(&cores) - 1, kMostAssistants); ++number) {
    if (number == 0) queue.expect_assistants();
    auto* const assistant = new (workspace.data() + number * sizeof(Assistant)) Assistant;
    assistant->queue = &queue;
    clone(assist, assistant->stack.end(),
          CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM, assistant);
  }
}

}  // namespace heapreel::snapshot
