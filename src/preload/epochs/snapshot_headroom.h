#pragma once

#include "base/memory_headroom.h"
#include "base/side_thread.h"
#include "snapshot/snapshotter.h"

namespace heapreel::preload {

// While the child lives, each page of it that the program writes is copied, and a full collection can write them all.
// This tells whether memory has room for that, and ends a child for which it no longer has. That cannot be left to the
// kernel, which under memory.oom.group kills the JVM too. For one thread at a time.
class SnapshotHeadroom {
 public:
  explicit SnapshotHeadroom(snapshot::Snapshotter& snapshotter);

  // For a cut that is about to fork this much of the heap. The first refusal is explained on stderr.
  bool suffices(uint64_t bytes);

  // For as long as a child and the program run side by side.
  void begin_guard();
  void end_guard() { guarding_ = false; }

 private:
  uint64_t look();

  snapshot::Snapshotter& snapshotter_;
  MemoryHeadroom headroom_;
  bool explained_ = false;
  std::atomic<uint64_t> needed_ = 0;
  std::atomic<bool> guarding_ = false;
  // As last read.
  std::atomic<uint64_t> left_ = UINT64_MAX;
  std::atomic<bool> is_cgroup_tighter_ = false;
  SideThread reader_;
};

}  // namespace heapreel::preload
