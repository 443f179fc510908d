#pragma once

// Runs in the forked child.

#include "format/write/chunk_queue.h"

namespace heapreel::snapshot {

size_t compression_threads_workspace_size();

// Starts threads that compress pages on the other cores, if there are any and the kernel allows it.
void start_compression_threads(format::ChunkQueue& queue, std::span<char> workspace);

}  // namespace heapreel::snapshot
