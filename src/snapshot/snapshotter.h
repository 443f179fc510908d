#pragma once

#include <sys/stat.h>

#include "base/descriptor.h"
#include "snapshot/child.h"
#include "snapshot/epoch_plan.h"

namespace heapreel::snapshot {

// The parent's side of a snapshot: forks the child, of which at most one lives, and learns its fate.
// For one thread at a time.
class Snapshotter {
 public:
  // A `max_size` of 0 is no limit.
  Snapshotter(const hotspot::Vm& vm, Descriptor directory, uint64_t max_size);

  enum class Wait { kNo, kUntilDone };
  enum class Outcome {
    kIdle,  // There was no child.
    kBusy,
    kCommitted,
    kLost,  // Its pages go to the next child.
  };

  // Throws Error if recording cannot go on.
  Outcome collect(Wait wait);

  uint64_t epochs() const { return plan_.next_epoch(); }

  const format::IndexEntry& last_committed() const { return last_committed_; }

  // Works out which pages the next child gets, and returns their number. There must be no child.
  uint64_t choose_pages(const PageBitmap& used, const PageBitmap& unchanged);

  // After choose_pages(). Returns false if the fork failed, which loses the cut. Throws Error like collect().
  bool fork_child(Job job);
  void note_pause_end();

  const PageBitmap& forked() const { return forked_; }

 private:
  void check_directory() const;
  std::optional<format::IndexEntry> last_entry() const;
  void copy_scattered_pages(const PageBitmap& shared);
  void withhold_unneeded_memory() const;
  void lose_cut(const std::string& why);

  const hotspot::Vm& vm_;
  AddressRange heap_ = vm_.heap.reserved();
  std::vector<AddressRange> side_tables_ = vm_.heap.side_tables();
  Descriptor directory_;
  struct stat directory_status_ {};
  SharedState shared_{heap_};

  PageBitmap candidates_{heap_};
  PageBitmap forked_{heap_};  // The candidates that were not copied.
  Mapping workspace_{child_workspace_size()};
  pid_t child_ = 0;
  EpochPlan plan_;
  format::IndexEntry last_committed_;
};

}  // namespace heapreel::snapshot
