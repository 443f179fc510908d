#include "preload/allocations/allocation_sampler.h"

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "hotspot/stacks/frame_catalog.h"

namespace heapreel::preload {
namespace {

// A slow leak is sampled closely, and a program that allocates fast pays for no more samples than this.
constexpr uint64_t kShortestInterval = 32 << 10;
constexpr uint64_t kLongestInterval = 16 << 20;
constexpr uint64_t kSamplesPerSecond = 500;
constexpr uint32_t kSamplesPerWindow = 128;

}  // namespace

AllocationSampler::AllocationSampler(JavaVM* java, const hotspot::Vm& vm, pthread_key_t thread_key,
                                     const RecordingState& state)
    : vm_(vm), thread_key_(thread_key), state_(state), interval_(kShortestInterval), window_start_ns_(now_ns()) {
  if (!vm.structs.release().heap.samples_allocations) throw Error("sampling allocations needs JDK 11 or later");
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  if (java->GetEnv(reinterpret_cast<void**>(&jvmti_), JVMTI_VERSION_1_2) != JNI_OK ||
      jvmti_->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) {
    throw Error("cannot sample allocations, as another agent holds the VM's one sampler");
  }
  jvmtiEventCallbacks callbacks{};
  callbacks.SampledObjectAlloc = [](jvmtiEnv* jvmti, JNIEnv* env, jthread, jobject object, jclass, jlong size) {
    void* self = nullptr;
    try {
      if (jvmti->GetEnvironmentLocalStorage(&self) == JVMTI_ERROR_NONE)
        static_cast<AllocationSampler*>(self)->take(env, object, size);
    } catch (const std::bad_alloc&) {
      return;  // One sample fewer.
    }
  };
  if (jvmti_->SetEnvironmentLocalStorage(this) != JVMTI_ERROR_NONE ||
      jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
      jvmti_->SetHeapSamplingInterval(static_cast<jint>(interval_)) != JVMTI_ERROR_NONE) {
    throw Error("this JVM refused to sample allocations");
  }
}

void AllocationSampler::set_running(bool is_running) {
  jvmti_->SetEventNotificationMode(is_running ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
                                   nullptr);
}

void AllocationSampler::forget_samples(JNIEnv* env) {
  std::vector<jweak> references;
  {
    const std::lock_guard lock(mutex_);
    for (Sample& sample : table_.samples()) {
      if (void* const reference = sample.reference.exchange(nullptr))
        references.push_back(static_cast<jweak>(reference));
    }
    free_.clear();
    table_.start_over();
  }
  for (jweak reference : references) env->DeleteWeakGlobalRef(reference);
}

uint32_t AllocationSampler::key_for(const hotspot::JavaFrame& frame) {
  const auto [entry, is_new] = frame_keys_.try_emplace(hotspot::FrameCatalog::key_of(vm_.metadata, frame, 0));
  if (!is_new) return entry->second;
  std::array<char, 1024> buffer;
  hotspot::NameBuffer names(buffer);
  format::Frame place = vm_.metadata.describe(frame.method, frame.bci, names);
  place.tier = frame.tier;
  const uint32_t key = entry->second = table_.add_frame(place);
  if (key == 0) frame_keys_.erase(entry);
  return key;
}

void AllocationSampler::keep_to_rate(uint64_t now) {
  constexpr uint64_t kLongestWindowNs = 2'000'000'000;
  if (++taken_in_window_ < kSamplesPerWindow && now - window_start_ns_ < kLongestWindowNs) return;
  const double seconds = static_cast<double>(now - std::exchange(window_start_ns_, now) + 1) / 1e9;
  const double excess = std::exchange(taken_in_window_, 0) / seconds / kSamplesPerSecond;
  interval_ = std::clamp(static_cast<uint64_t>(static_cast<double>(interval_) * std::clamp(excess, 0.125, 8.0)),
                         kShortestInterval, kLongestInterval);
}

std::vector<jweak> AllocationSampler::free_the_collected() {
  std::vector<jweak> dead;
  const uint32_t collections = vm_.heap.collections();
  if (!free_.empty() || std::exchange(swept_at_, collections) == collections) return dead;
  for (Sample& sample : table_.samples()) {
    if (sample.reference == nullptr || sample.object()) continue;
    dead.push_back(static_cast<jweak>(sample.reference.exchange(nullptr)));
    free_.push_back(&sample);
  }
  return dead;
}

void AllocationSampler::take(JNIEnv* env, jobject object, uint64_t size) {
  std::array<hotspot::JavaFrame, snapshot::AllocationTable::kMostFrames> frames;
  size_t depth = 0;
  vm_.stacks.walk(Address::of(pthread_getspecific(thread_key_)), nullptr, [&](const hotspot::JavaFrame& frame) {
    frames[depth++] = frame;
    return depth < frames.size();
  });
  jweak reference = env->NewWeakGlobalRef(object);
  if (reference == nullptr) return env->ExceptionClear();

  // The thread's last sample drew the distance to this one.
  thread_local uint64_t drawn_with = 0;
  std::unique_lock lock(mutex_);
  const uint64_t now = now_ns();
  const uint64_t interval = interval_;
  const auto chance =
      -std::expm1(-static_cast<double>(size) / static_cast<double>(drawn_with != 0 ? drawn_with : interval));
  std::vector<jweak> unused = free_the_collected();
  Sample* const sample = free_.empty() ? table_.add_sample() : free_.back();
  if (!free_.empty()) free_.pop_back();
  if (sample != nullptr) {
    sample->bytes = static_cast<uint64_t>(static_cast<double>(size) / chance);
    sample->time_ns = now - state_.start_ns();
    for (sample->frame_count = 0; sample->frame_count < depth; ++sample->frame_count) {
      if ((sample->frames[sample->frame_count] = key_for(frames[sample->frame_count])) == 0) break;
    }
    sample->reference = reference;
    table_.note_taken();
  } else {
    unused.push_back(reference);
  }
  keep_to_rate(now);
  const uint64_t next_interval = interval_;
  lock.unlock();

  drawn_with = interval;
  if (next_interval != interval) jvmti_->SetHeapSamplingInterval(static_cast<jint>(next_interval));
  for (jweak each : unused) env->DeleteWeakGlobalRef(each);
}

}  // namespace heapreel::preload
