#pragma once

#include <mutex>

#include "base/function_ref.h"
#include "preload/epochs/epoch_logs.h"
#include "preload/epochs/overhead_budget.h"
#include "preload/epochs/snapshot_headroom.h"
#include "preload/faults/fault_budget.h"
#include "snapshot/snapshotter.h"

namespace heapreel::preload {

// Sends each epoch to disk through a forked child, and keeps for the next one what a lost child did not save. For any
// thread that holds the lock. Collecting a child throws Error if recording cannot go on.
class EpochSaver {
 public:
  // Every wait ends once the child has shown no progress for a while.
  enum class Wait { kNo, kUntilDone };
  // Take it before closing the gate. It is never held across a call into the VM, so the VM thread may wait for it.
  using Lock = std::unique_lock<std::mutex>;

  EpochSaver(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, snapshot::LeftOut& left_out,
             const std::optional<format::HeldDirectory>& directory, uint64_t max_size, EpochLogs& logs,
             FaultBudget& budget, OverheadBudget& overhead)
      : logs_(logs), budget_(budget), overhead_(overhead), snapshotter_(vm, objects, left_out, directory, max_size) {}

  // With Wait::kNo the result may hold nothing.
  Lock lock(Wait wait = Wait::kUntilDone) { return wait == Wait::kNo ? Lock(mutex_, std::try_to_lock) : Lock(mutex_); }

  // Learns the fate of the last child. False if it is still at work. The wait is one that suits a pause.
  bool collect_child(const Lock& lock, Wait wait);
  // The same with more patience, for a thread that holds up nobody else. The caller must not hold the lock.
  void await_child();
  // While the program is held for want of memory. A child that stalls is killed, so that the program can go on.
  void outwait_child(const Lock& lock);
  // While the JVM dies.
  void await_last_child(const Lock& lock);
  // Says that a cut was given up because the last child has stalled.
  void skip_cut(const Lock& lock, format::Cause cause, const std::string* mark);
  // After many losses in a row, cuts on the clock are tried more rarely.
  bool is_resting(const Lock& /*lock*/, uint64_t now) const { return now < rest_until_ns_; }
  // Needs no lock, and is safe in a signal handler.
  bool is_waiting_for_child() const { return waiters_ > 0; }

  // Brought up to date. Says on stderr, once, if it cannot be kept.
  OverheadBudget& overhead(const Lock& lock);

  // Works out which pages the next child gets, and returns their number.
  uint64_t choose_pages(const Lock& /*lock*/, const PageBitmap& used, const PageBitmap& unchanged,
                        std::span<const AddressRange> newborn) {
    return snapshotter_.choose_pages(used, unchanged, newborn);
  }
  bool has_room_to_copy(const Lock& /*lock*/, uint64_t pages) { return headroom_.suffices(pages * kPageSize); }
  // The counts since the last committed epoch.
  format::IndexEntry& uncommitted(const Lock& /*lock*/) { return uncommitted_; }
  // Returns the pages that the child shares with the program.
  const PageBitmap& fork_child(const Lock& lock, const snapshot::Job& job, bool program_is_held);
  void note_pause_end(const Lock& /*lock*/) { snapshotter_.note_pause_end(); }

  // Of the last cut, or kClock if that was lost. Zero before the first.
  format::Cause last_cause(const Lock& /*lock*/) const { return last_cause_; }
  // Of the last start, stop or mark, once it is on disk.
  std::optional<uint64_t> take_requested_epoch(const Lock& /*lock*/) {
    return std::exchange(requested_epoch_, std::nullopt);
  }

 private:
  bool poll_child();
  bool poll_until(uint64_t patience_ns, FunctionRef<bool()> is_over);
  void update_overhead();
  void note_loss(std::string_view detail);

  EpochLogs& logs_;
  FaultBudget& budget_;
  OverheadBudget& overhead_;
  std::mutex mutex_;
  snapshot::Snapshotter snapshotter_;
  SnapshotHeadroom headroom_{snapshotter_};
  format::IndexEntry uncommitted_;
  std::string notice_if_lost_;
  format::Cause last_cause_{};
  std::optional<uint64_t> requested_epoch_;
  bool child_is_requested_ = false;
  uint64_t forks_ = 0;
  uint64_t first_loss_ns_ = 0;  // Since the last commit.
  uint64_t rest_until_ns_ = 0;
  std::atomic<int> waiters_ = 0;
};

}  // namespace heapreel::preload
