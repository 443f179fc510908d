#pragma once

#include <jvmti.h>

#include <mutex>
#include <unordered_map>

#include "hotspot/vm/vm.h"
#include "preload/pages/recording_state.h"
#include "snapshot/allocation_table.h"

namespace heapreel::preload {

// Has the VM pick some of the objects that are allocated, and notes their stacks. It must live as long as the process.
class AllocationSampler {
 public:
  // It begins switched off. `thread_key` is as in WriteLogger. Throws Error if the VM has no sampler to give.
  AllocationSampler(JavaVM* java, const hotspot::Vm& vm, pthread_key_t thread_key, const RecordingState& state);

  // Between two recordings.
  void forget_samples(JNIEnv* env);
  void set_running(bool is_running);
  const snapshot::AllocationTable& table() const { return table_; }

 private:
  using Sample = snapshot::AllocationTable::Sample;

  // These are on the thread that allocates.
  void take(JNIEnv* env, jobject object, uint64_t size);
  uint32_t key_for(const hotspot::JavaFrame& frame);
  void keep_to_rate(uint64_t now);
  std::vector<jweak> free_the_collected();

  const hotspot::Vm& vm_;
  const pthread_key_t thread_key_;
  const RecordingState& state_;
  jvmtiEnv* jvmti_ = nullptr;
  // No JNI call is made under it, so nobody waits for it through a safepoint.
  std::mutex mutex_;
  snapshot::AllocationTable table_;
  std::unordered_map<uint64_t, uint32_t> frame_keys_;
  std::vector<Sample*> free_;
  uint32_t swept_at_ = 0;  // A count of collections.
  uint64_t interval_;      // Bytes between samples, on average.
  uint64_t window_start_ns_ = 0;
  uint32_t taken_in_window_ = 0;
};

}  // namespace heapreel::preload
