#pragma once

#include <mutex>

#include "preload/collection_tracker.h"
#include "preload/epoch_clock.h"
#include "preload/fault_handler.h"
#include "preload/safepoint.h"
#include "snapshot/snapshotter.h"

namespace heapreel::preload {

// One JVM's recording: cuts its epochs and follows its collections. Past the constructor nothing here throws: on any
// failure it opens the heap, says so and does nothing more.
class Recorder {
 public:
  // Must be constructed on a Java thread, and then live as long as the process. Throws Error.
  Recorder(const hotspot::Vm& vm, jvmtiEnv* jvmti, const format::RecorderOptions& options, const std::string& jdk);

  // On any attached thread. Each returns once the state is fixed; finish() also waits until it is on disk.
  void start(JNIEnv* env);
  void mark(const std::string& name);
  void finish();

  // The body of the recorder's own thread. Returns when recording has ended.
  void keep_time(JNIEnv* env);

  // On the VM thread, around each pause of the collector.
  void begin_pause();
  void end_pause();

 private:
  using Wait = snapshot::Snapshotter::Wait;

  struct Cut {
    format::Cause cause;
    uint64_t pause_start_ns = 0;
    const std::string* mark = nullptr;
    std::optional<format::Bytes> roots;
  };

  void attempt(FunctionRef<void()> work);
  void cut_with_roots(format::Cause cause, const std::string* mark);
  void cut_on_clock(JNIEnv* env);
  bool cut(const Cut& request, Wait wait);
  bool collect_child(Wait wait);
  format::CollectionKind track_collection(uint64_t now);
  void survey();
  void hash_used_pages();
  void protect_untouched();
  void sleep_until(uint64_t time_ns);

  const hotspot::Vm& vm_;
  const format::RecorderOptions options_;
  const uint64_t start_ns_;
  const hotspot::LiveObjects objects_{vm_};
  const Safepoint safepoint_;
  sem_t wake_{};
  EpochClock clock_{static_cast<uint64_t>(options_.interval.count())};
  RecordLog writes_;
  RecordLog collections_;
  RecordLog moves_;
  PageGuard guard_{vm_.heap.reserved()};
  WriteLogger logger_{vm_, objects_, writes_};
  FaultHandler faults_{options_, guard_, logger_, start_ns_, wake_};
  CollectionTracker tracker_{vm_, objects_, collections_, moves_};

  // Held from asking for a safepoint until it is over. The VM thread never takes it.
  std::mutex request_mutex_;
  std::atomic<bool> request_is_waiting_ = false;

  // Never held across a call into the VM, so the VM thread may wait for it.
  std::mutex child_mutex_;
  snapshot::Snapshotter snapshotter_;
  format::IndexEntry uncommitted_;  // The counts since the last committed epoch.
  std::string lost_mark_notice_;

  // Used on the VM thread only.
  std::vector<format::Space> spaces_;
  std::vector<format::Space> spaces_before_pause_;
  std::vector<format::Gap> gaps_;
  std::vector<uint64_t> self_check_;
  uint64_t tracking_ns_ = 0;
};

}  // namespace heapreel::preload
