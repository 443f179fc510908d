#pragma once

#include "format/files.h"
#include "preload/faults/fault_budget.h"
#include "preload/faults/store_queue.h"
#include "preload/faults/touch_yield.h"
#include "preload/pages/recording_state.h"
#include "preload/stores/write_logger.h"
#include "preload/watch/watches.h"
#include "protocol/recorder_options.h"

namespace heapreel::preload {

// Decides, for a write to a protected page, what to log and how much to open. It runs on whichever thread faulted,
// under the rules of src/preload/README.md.
class FaultHandler {
 public:
  FaultHandler(const protocol::RecorderOptions& options, RecordingState& state, PageProtection& protection,
               DirtyPages& dirty, WriteLogger& logger, Watches& watches);

  // `address` is in the heap. False if the fault is not the recorder's.
  bool handle(Address address, ucontext_t& context);

  FaultBudget& budget() { return budget_; }
  TouchYield& young_yield(const Gate::Closed& /*closed*/) { return young_yield_; }

  // Whether the VM's own threads have opened pages outside a pause. The scheduler is woken when they do.
  bool wants_reprotection() const { return reprotection_wanted_; }
  void clear_reprotection_request(const Gate::Closed& /*closed*/) { reprotection_wanted_ = false; }

  // Moves this epoch's counts to `entry`, adding to what it holds.
  void end_epoch(const Gate::Closed& closed, format::IndexEntry& entry);

 private:
  bool handle_collector_fault(Address address, const ucontext_t& context, uint64_t now);
  bool handle_program_fault(Address address, ucontext_t& context, uint64_t now);
  void handle_trapped_store(Address address, ucontext_t& context);
  format::Write first_touch(Address address, uint64_t now, std::array<char, 64>& old_bytes) const;
  uint64_t program_window_pages(Address address, uint64_t now) const;
  void note_yield(const format::Write& write, ucontext_t& context);
  bool open(AddressRange window, Address address);

  RecordingState& state_;
  const CollectionCount& collections_ = state_.collections();
  PageProtection& protection_;
  DirtyPages& dirty_;
  WriteLogger& logger_;
  Watches& watches_;
  StoreQueue queue_;
  const bool exact_;
  FaultBudget budget_;
  TouchYield young_yield_;
  TouchYield old_yield_;
  std::atomic<bool> reprotection_wanted_ = false;

  std::atomic<bool> coarsened_ = false;
  std::atomic<uint32_t> first_touches_ = 0;
  std::atomic<uint32_t> unlogged_pages_ = 0;
  std::atomic<uint32_t> program_faults_ = 0;
  std::atomic<uint32_t> collector_faults_ = 0;
  std::atomic<uint32_t> trapped_stores_ = 0;
  std::atomic<uint64_t> fault_ns_ = 0;
  std::atomic<uint64_t> walk_ns_ = 0;
};

}  // namespace heapreel::preload
