#pragma once

// Everything that handle() reaches allocates nothing, throws nothing and waits only at the gate or in the queue
// for it.

#include <semaphore.h>

#include <mutex>

#include "format/files.h"
#include "preload/faults/fault_budget.h"
#include "preload/pages/ending_file.h"
#include "preload/pages/gate.h"
#include "preload/pages/page_protection.h"
#include "preload/stores/write_logger.h"
#include "preload/watch/watcher.h"
#include "protocol/recorder_options.h"

namespace heapreel::preload {

// Decides, for a write to a protected page, what to log and how much to open.
class FaultHandler {
 public:
  // Posts `wake` when pages that the VM's own threads opened outside a pause should be protected again, or a watch
  // needs arming. `watcher` is null if nothing is watched.
  FaultHandler(const protocol::RecorderOptions& options, const hotspot::HeapSurvey& heap, PageGuard& guard,
               WriteLogger& logger, Watcher* watcher, uint64_t start_ns, sem_t& wake, EndingFile& ending);

  // From then on this object must live as long as the process.
  void install();
  static FaultHandler* installed() { return installed_; }

  // False if the fault is not the recorder's.
  bool handle(Address address, ucontext_t& context);

  Gate& gate() { return gate_; }
  FaultBudget& budget() { return budget_; }
  PageGuard& guard() { return guard_; }

  // ---- With the gate closed

  // The VM is about to map over the range.
  void note_remapping(AddressRange range);
  // Stops if the watcher has failed. Call it after anything that may release a trapped page.
  void check_watcher();

  // `spaces` must outlive the pause.
  void begin_pause(std::span<const format::Space> spaces);
  void end_pause();
  bool in_pause() const { return in_pause_; }
  uint32_t collections() const { return collections_; }
  // How many the VM has made without announcing them. The caller must account for each with end_pause().
  uint32_t take_unannounced_collections();
  bool wants_reprotection() const { return reprotection_wanted_; }
  void clear_reprotection_request() { reprotection_wanted_ = false; }

  // Moves this epoch's counts to `entry`, adding to what it holds.
  void end_epoch(format::IndexEntry& entry);

  // Opens the heap for good. Only the first call speaks, and none does if `why` is empty.
  void stop(std::string_view why);
  bool stopped() const { return stopped_; }

 private:
  bool handle_collector_fault(Address address, const ucontext_t& context, uint64_t now);
  bool handle_program_fault(Address address, ucontext_t& context, uint64_t now);
  uint32_t unannounced_collections() const {
    return in_pause_ ? 0 : heap_.moving_collections() - known_vm_collections_;
  }
  void handle_trapped_store(Address address, ucontext_t& context);
  format::Write first_touch(Address address, uint64_t now, std::array<char, 64>& old_bytes) const;
  uint64_t program_window_pages(uint64_t now) const;
  bool open(AddressRange window, Address address);

  static inline std::atomic<FaultHandler*> installed_ = nullptr;

  const hotspot::HeapSurvey& heap_;
  PageGuard& guard_;
  WriteLogger& logger_;
  Watcher* watcher_;
  sem_t& wake_;
  EndingFile& ending_;
  Gate gate_;
  std::mutex queue_;  // For trapped stores. Each opening of the gate would wake all of their threads.
  const bool exact_;
  const uint64_t start_ns_;
  FaultBudget budget_;
  uint32_t collections_ = 0;
  uint32_t known_vm_collections_ = 0;
  bool in_pause_ = false;
  std::span<const format::Space> spaces_in_pause_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> reprotection_wanted_ = false;

  std::atomic<bool> coarsened_ = false;
  std::atomic<uint32_t> first_touches_ = 0;
  std::atomic<uint32_t> program_faults_ = 0;
  std::atomic<uint32_t> collector_faults_ = 0;
  std::atomic<uint32_t> trapped_stores_ = 0;
  std::atomic<uint64_t> fault_ns_ = 0;
  std::atomic<uint64_t> walk_ns_ = 0;
};

}  // namespace heapreel::preload
