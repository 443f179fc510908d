#include "preload/agent/vm_events.h"

#include "base/trouble.h"
#include "preload/agent/marking.h"
#include "preload/agent/reel_binding.h"
#include "preload/agent/sudden_death.h"
#include "preload/agent/vm_log.h"
#include "preload/agent/vm_setup.h"
#include "preload/late/late_entry.h"

namespace heapreel::preload {
namespace {

void JNICALL on_exhaustion(jvmtiEnv* jvmti, JNIEnv* env, jint flags, const void* /*reserved*/, const char* /*text*/) {
  // A thread that fails to allocate its own Thread object cannot ask for a safepoint.
  jthread self = nullptr;
  if ((flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP) == 0 || jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) return;
  if (const Recorder::Current recorder; recorder && self != nullptr) recorder->requests().note_out_of_memory(env);
}

void JNICALL on_class_prepared(jvmtiEnv* jvmti, JNIEnv* env, jthread /*thread*/, jclass prepared) {
  with_signature(jvmti, prepared, [&](std::string_view signature) {
    bind_if_reel(env, prepared, signature);
    const Recorder::Current recorder;
    if (!recorder) return;
    recorder->watches().note_class_prepared(signature);
    if (const std::string_view hazard = hazard_from_class(signature); !hazard.empty()) {
      RecordingState& state = *RecordingState::installed();
      state.end(Gate::Closed(state.gate()), hazard);
    }
  });
}

void JNICALL on_vm_death(jvmtiEnv* /*jvmti*/, JNIEnv* env) {
  const Recorder::Current recorder;
  if (!recorder) return;
  if (RecordingState::installed()->is_recording()) complain_of_unmatched_marks(env);
  recorder->requests().finish();
}

void set_events(jvmtiEnv* jvmti, jvmtiEventMode mode, std::initializer_list<jvmtiEvent> events) {
  for (const jvmtiEvent event : events) {
    // A command may arrive as the VM shuts down, when no event will come anyway.
    const jvmtiError result = jvmti->SetEventNotificationMode(mode, event, nullptr);
    if (result != JVMTI_ERROR_WRONG_PHASE) check_jvmti(result, "SetEventNotificationMode");
  }
}

void listen(jvmtiEnv* jvmti) {
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = on_class_prepared;
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) {
    if (const Recorder::Current recorder; recorder) recorder->scheduler().begin_pause();
  };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) {
    if (const Recorder::Current recorder; recorder) recorder->scheduler().end_pause();
  };
  callbacks.ResourceExhausted = on_exhaustion;
  callbacks.VMDeath = on_vm_death;
  check_jvmti(jvmti->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  set_events(jvmti, JVMTI_ENABLE, {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_VM_DEATH});
}

jvmtiEnv* open_jvmti(JavaVM* java) {
  jvmtiEnv* jvmti = nullptr;
  if (java->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) {
    throw TroubleError(Trouble::kNoJvmti, "this JVM was built without JVMTI");
  }
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  capabilities.can_redefine_classes = 1;  // See have_compilers_keep_notes().
  capabilities.can_generate_garbage_collection_events = 1;
  capabilities.can_generate_resource_exhaustion_heap_events = 1;
  check_jvmti(jvmti->AddCapabilities(&capabilities), "AddCapabilities");
  return jvmti;
}

}  // namespace

jvmtiEnv* connect_to_vm(JavaVM* java, JNIEnv* env, Residence& residence) {
  jvmtiEnv* const jvmti = open_jvmti(java);
  residence.queue.safepoint.emplace(jvmti, residence.vm, residence.objects);
  listen(jvmti);
  if (silence_jvmti_log(env, residence.vm.structs.release(), symbols_of(java)))
    set_events(jvmti, JVMTI_ENABLE, {JVMTI_EVENT_RESOURCE_EXHAUSTED});
  bind_loaded_reels(jvmti, env);
  watch_for_sudden_death(residence, Address::of(reinterpret_cast<void*>(java->functions->GetEnv)));
  return jvmti;
}

void set_following_collections(jvmtiEnv* jvmti, bool is_following) {
  set_events(jvmti, is_following ? JVMTI_ENABLE : JVMTI_DISABLE,
             {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START});
}

// The launcher detaches the main thread with its uncaught exception still pending. No JVMTI event that can be had in a
// running VM tells of that.
void watch_main_thread(JavaVM* java, std::optional<pthread_t> main_thread) {
  static const std::optional<pthread_t> watched = main_thread;
  static const JNIInvokeInterface_* const original = java->functions;
  static JNIInvokeInterface_ wrapped = *original;
  wrapped.DetachCurrentThread = [](JavaVM* vm) {
    JNIEnv* env = nullptr;
    if (watched.value_or(pthread_self()) == pthread_self() &&
        vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) == JNI_OK && env->ExceptionCheck() == JNI_TRUE) {
      if (const Recorder::Current recorder; recorder) recorder->requests().note_main_failed();
    }
    return original->DetachCurrentThread(vm);
  };
  java->functions = &wrapped;
}

}  // namespace heapreel::preload
