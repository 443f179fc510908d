#pragma once

#include "preload/pages/recording_state.h"
#include "preload/trace/lanes.h"
#include "preload/trace/named_objects.h"

namespace heapreel::preload {

// The native half of a probe, which runs on the storing thread just after the store.
class StoreLogger {
 public:
  // Must be constructed on a Java thread.
  StoreLogger(JNIEnv* env, const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordingState& state,
              MarkConditions& conditions, SiteTable& sites, ClassCatalog& classes, TraceClock& clock,
              ChunkPacker& packer, StackSampler& stacks, NamedObjects& named, Lanes& lanes);

  void set_has_watches(bool has_watches) { has_watches_ = has_watches; }

  // `owner` is null for a static field. `place` is the element's index times 2^32, plus the site. Each says whether
  // the caller must now cut a mark.
  bool log(JNIEnv* env, jobject owner, jlong old, jlong value, jlong place) noexcept;
  bool log(JNIEnv* env, jobject owner, jobject old, jobject value, jlong place) noexcept;

 private:
  enum class Outcome { kLogged, kMakesMark, kNeedsChunk };

  template <class Operand>
  bool log_until_done(JNIEnv* env, jobject owner, Operand old, Operand value, jlong place) noexcept;
  template <class Operand>
  Outcome try_log(JNIEnv* env, Lane& lane, jobject owner, Operand old, Operand value, jlong place);
  bool prepare_lane(JNIEnv* env);
  void begin_chunk(JNIEnv* env, Lane& lane, uint32_t collections);
  const ClassCatalog::Entry& class_of(Address object);
  uint32_t vm_collections() const { return vm_collections_.load(std::memory_order_acquire); }
  void check_actor(JNIEnv* env, Lane& lane) const;
  void note_actor(Lane& lane) const;
  void note_referent(Lane& lane, Address object, const ClassCatalog::Entry& type) const;
  void note_stack(Lane& lane) const;
  const Condition* condition_made_true(const format::TraceEntry& entry, const SiteTable::Hot& site);
  void give_up(const char* why) noexcept;

  const hotspot::Vm& vm_;
  const hotspot::LiveObjects& objects_;
  RecordingState& state_;
  MarkConditions& conditions_;
  SiteTable& sites_;
  ClassCatalog& classes_;
  TraceClock& clock_;
  ChunkPacker& packer_;
  StackSampler& stacks_;
  NamedObjects& named_;
  Lanes& lanes_;
  std::atomic<bool> has_watches_ = false;

  const hotspot::ObjectModel model_ = vm_.model;
  const std::atomic_ref<uint32_t> vm_collections_;
  const bool thread_is_in_handle_ = vm_.structs.release().objects.thread_is_in_handle;
  const uint64_t name_offset_ = objects_.thread_name_offset();
  const uint64_t name_mask_ = vm_.layout.compressed_oops ? UINT32_MAX : UINT64_MAX;
  uint64_t env_offset_ = 0;  // In the VM's structure for a thread.
  const uint64_t actor_offset_ = vm_.threads.current_object_offset();
  std::atomic<uint32_t> classes_trusted_at_ = 0;  // The VM's count of collections.
};

}  // namespace heapreel::preload
