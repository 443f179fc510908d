#pragma once

#include <mutex>

#include "snapshot/child.h"
#include "snapshot/epoch_plan.h"

namespace heapreel::snapshot {

// The parent's side of a snapshot: forks the child, of which at most one lives, and learns its fate.
// It touches no file and never waits. For one thread at a time.
class Snapshotter {
 public:
  // A `max_size` of 0 is no limit. `directory` must be there by the first fork.
  Snapshotter(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, LeftOut& left_out,
              const std::optional<format::HeldDirectory>& directory, uint64_t max_size);

  enum class Outcome {
    kIdle,  // There was no child.
    kBusy,
    kCommitted,
    kLost,  // Its pages go to the next child.
  };

  // Throws Error if recording cannot go on.
  Outcome collect();
  // When the child last showed progress, on the monotonic clock.
  uint64_t progress_ns() const { return shared_.messages().progress_ns; }
  // Does nothing if there is none. Any thread may call this, at any time.
  void kill_child();

  // Since the last commit.
  uint32_t lost_cuts() const { return plan_.lost_cuts(); }
  const std::string& cause_of_loss() const { return cause_of_loss_; }

  uint64_t epochs() const { return plan_.next_epoch(); }

  const format::IndexEntry& last_committed() const { return last_committed_; }

  // Works out which pages the next child gets, and returns their number. There must be no child.
  uint64_t choose_pages(const PageBitmap& used, const PageBitmap& unchanged, std::span<const AddressRange> newborn);

  // After choose_pages(). Returns false if the fork failed, which loses the cut.
  bool fork_child(Job job);
  void note_pause_end();

  const PageBitmap& forked() const { return forked_; }

 private:
  void copy_scattered_pages(const PageBitmap& shared);
  void withhold_unneeded_memory() const;
  void lose_cut(std::string why);
  void note_failure(int error);

  const hotspot::Vm& vm_;
  const hotspot::LiveObjects& objects_;
  LeftOut& left_out_;
  AddressRange heap_ = vm_.heap.reserved();
  std::vector<AddressRange> side_tables_ = vm_.heap.side_tables();
  const std::optional<format::HeldDirectory>& directory_;
  SharedState shared_{heap_};

  PageBitmap candidates_{heap_};
  PageBitmap forked_{heap_};  // The candidates that were not copied.
  Mapping workspace_{child_workspace_size()};
  std::mutex reaping_;  // Keeps kill_child() from a pid that is free again.
  std::atomic<pid_t> child_ = 0;
  bool release_is_safe_ = true;
  uint32_t oversized_cuts_ = 0;
  std::string cause_of_loss_;
  EpochPlan plan_;
  format::IndexEntry last_committed_;
};

}  // namespace heapreel::snapshot
