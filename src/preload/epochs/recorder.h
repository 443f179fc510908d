#pragma once

#include <memory>
#include <mutex>

#include "preload/epochs/collection_tracker.h"
#include "preload/epochs/epoch_clock.h"
#include "preload/epochs/out_of_memory.h"
#include "preload/epochs/page_prefaulter.h"
#include "preload/epochs/safepoint.h"
#include "preload/epochs/snapshot_headroom.h"
#include "preload/faults/fault_handler.h"
#include "snapshot/snapshotter.h"

namespace heapreel::preload {

// One JVM's recording: cuts its epochs and follows its collections. Past the constructor nothing here throws: on any
// failure it opens the heap, says so and does nothing more.
class Recorder {
 public:
  using Wait = snapshot::Snapshotter::Wait;
  using Ending = format::Ending::Kind;

  // Must be constructed on a Java thread, and then live as long as the process. It begins paused. `wake` is what
  // keep_time() sleeps on. Throws Error.
  Recorder(const hotspot::Vm& vm, const protocol::RecorderOptions& options, const std::string& jdk, sem_t& wake);

  // Must come before start().
  void connect(jvmtiEnv* jvmti) { safepoint_.emplace(jvmti, vm_, objects_); }

  // On any attached thread. Each returns once its state is fixed. With Wait::kUntilDone it also waits for the disk, and
  // gives the epoch unless that state was lost or never cut.
  std::optional<uint64_t> start(JNIEnv* env, Wait wait);
  std::optional<uint64_t> stop(Wait wait);
  std::optional<uint64_t> mark(const std::string& name, Wait wait);

  // Before the class's static initialiser runs. `signature` is as in "Lcom/acme/Config;".
  void note_class_prepared(std::string_view signature);

  // On the thread whose allocation failed, before the error is thrown.
  void note_out_of_memory(JNIEnv* env);
  // The main thread ends with an uncaught exception.
  void note_main_failed();

  // Each cuts the last state and waits until it is on disk. The first is for the VM's shutdown. The second is for a
  // thread that the VM does not know, and never returns if a dying thread holds one of our locks.
  void finish();
  void finish_outside_safepoint(Ending ending);

  // The work of the recorder's own thread, to be called again and again. Returns at the latest when `wake` is posted.
  void keep_time(JNIEnv* env);

  // These are safe in a signal handler.
  bool is_recording() const { return started_ && !has_ended(); }
  bool has_ended() const { return faults_.stopped(); }
  bool is_waiting_for_child() const { return waiting_for_child_; }
  const OutOfMemoryWatch& out_of_memory() const { return out_of_memory_; }

  std::string failure() const { return ending_.failure(); }

  // On the VM thread, around each pause of the collector.
  void begin_pause();
  void end_pause();

 private:
  struct Cut {
    format::Cause cause;
    uint64_t pause_start_ns = 0;
    const std::string* mark = nullptr;
    std::optional<format::Bytes> roots;
    bool outside_safepoint = false;
  };

  [[noreturn]] static void fail_to_protect();
  void attempt(FunctionRef<void()> work);
  void cut_with_roots(format::Cause cause, const std::string* mark);
  void cut_on_clock(JNIEnv* env);
  bool cut(const Cut& request, Wait wait);
  void follow_cut(const Cut& request, uint64_t now);
  void note_untracked_moves(uint64_t now);
  void note_unannounced_collections(uint64_t now);
  bool collect_child(Wait wait);
  std::optional<uint64_t> await_requested_state(Wait wait);
  void end_with(Ending ending, FunctionRef<void()> cut_last_state);
  format::CollectionKind track_collection(uint64_t now);
  void survey();
  void hash_used_pages();
  void protect_untouched();
  void rearm_watches(JNIEnv* env);
  void tell_watcher(FunctionRef<void(Watcher&)> tell);
  void sleep_until(uint64_t time_ns);

  const hotspot::Vm& vm_;
  const protocol::RecorderOptions options_;
  const uint64_t start_ns_;
  const hotspot::LiveObjects objects_{vm_};
  std::optional<Safepoint> safepoint_;
  sem_t& wake_;
  EndingFile ending_;
  OutOfMemoryWatch out_of_memory_;
  std::atomic<bool> started_ = false;  // Changes with the gate closed.
  uint64_t reprotect_at_ = EpochClock::kNever;
  EpochClock clock_{static_cast<uint64_t>(options_.interval.count())};
  RecordLog writes_;
  RecordLog collections_;
  RecordLog moves_;
  RecordLog watches_;
  PageGuard guard_{vm_.heap.reserved()};
  PagePrefaulter prefaulter_{vm_.heap.reserved()};
  WriteLogger logger_{vm_, objects_, writes_};
  std::unique_ptr<Watcher> watcher_;  // Null if nothing is watched.
  FaultHandler faults_{options_, vm_.heap, guard_, logger_, watcher_.get(), start_ns_, wake_, ending_};
  CollectionTracker tracker_{vm_, objects_, collections_, moves_};

  // Held from asking for a safepoint until it is over. The VM thread never takes it.
  std::mutex request_mutex_;
  std::atomic<bool> request_is_waiting_ = false;

  // Never held across a call into the VM, so the VM thread may wait for it.
  std::mutex child_mutex_;
  snapshot::Snapshotter snapshotter_;
  format::IndexEntry uncommitted_;  // The counts since the last committed epoch.
  std::string lost_mark_notice_;
  SnapshotHeadroom headroom_;

  format::Cause last_cause_{};               // Of the last cut, or kClock if that was lost. Zero before the first.
  std::optional<uint64_t> requested_epoch_;  // Of the last start, stop or mark, once it is on disk.
  std::atomic<bool> waiting_for_child_ = false;

  // Used with the gate closed, or on the VM thread only.
  std::vector<format::Space> spaces_;
  std::vector<format::Space> spaces_before_pause_;
  std::vector<format::Gap> gaps_;
  std::vector<uint64_t> self_check_;
  uint64_t tracking_ns_ = 0;
};

}  // namespace heapreel::preload
