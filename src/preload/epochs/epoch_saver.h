#pragma once

#include <mutex>

#include "preload/epochs/epoch_logs.h"
#include "preload/epochs/snapshot_headroom.h"
#include "preload/faults/fault_budget.h"
#include "snapshot/snapshotter.h"

namespace heapreel::preload {

// Sends each epoch to disk through a forked child, and keeps for the next one what a lost child did not save. For any
// thread that holds the lock. Collecting and forking throw Error if recording cannot go on.
class EpochSaver {
 public:
  using Wait = snapshot::Snapshotter::Wait;
  // Take it before closing the gate. It is never held across a call into the VM, so the VM thread may wait for it.
  using Lock = std::unique_lock<std::mutex>;

  EpochSaver(const hotspot::Vm& vm, Descriptor directory, uint64_t max_size, EpochLogs& logs, FaultBudget& budget)
      : logs_(logs), budget_(budget), snapshotter_(vm, std::move(directory), max_size) {}

  // With Wait::kNo the result may hold nothing.
  Lock lock(Wait wait = Wait::kUntilDone) { return wait == Wait::kNo ? Lock(mutex_, std::try_to_lock) : Lock(mutex_); }

  // Learns the fate of the last child. False if it is still at work.
  bool collect_child(const Lock& lock, Wait wait);
  // Needs no lock, and is safe in a signal handler.
  bool is_waiting_for_child() const { return waiting_for_child_; }

  // Works out which pages the next child gets, and returns their number.
  uint64_t choose_pages(const Lock& /*lock*/, const PageBitmap& used, const PageBitmap& unchanged) {
    return snapshotter_.choose_pages(used, unchanged);
  }
  bool has_room_to_copy(const Lock& /*lock*/, uint64_t pages) { return headroom_.suffices(pages * kPageSize); }
  // The counts since the last committed epoch.
  format::IndexEntry& uncommitted(const Lock& /*lock*/) { return uncommitted_; }
  // Returns the pages that the child shares with the program.
  const PageBitmap& fork_child(const Lock& lock, const snapshot::Job& job);
  void note_pause_end(const Lock& /*lock*/) { snapshotter_.note_pause_end(); }

  // Of the last cut, or kClock if that was lost. Zero before the first.
  format::Cause last_cause(const Lock& /*lock*/) const { return last_cause_; }
  // Of the last start, stop or mark, once it is on disk.
  std::optional<uint64_t> take_requested_epoch(const Lock& /*lock*/) {
    return std::exchange(requested_epoch_, std::nullopt);
  }

 private:
  EpochLogs& logs_;
  FaultBudget& budget_;
  std::mutex mutex_;
  snapshot::Snapshotter snapshotter_;
  SnapshotHeadroom headroom_;
  format::IndexEntry uncommitted_;
  std::string notice_if_lost_;
  format::Cause last_cause_{};
  std::optional<uint64_t> requested_epoch_;
  std::atomic<bool> waiting_for_child_ = false;
};

}  // namespace heapreel::preload
