// Connects the recorder to the VM: JVMTI's events, and the recorder's own thread with its commands.

#include "preload/agent/agent.h"

#include <future>

#include "memory/live_memory.h"
#include "preload/agent/control_server.h"
#include "preload/agent/jvm_check.h"
#include "preload/agent/marking.h"
#include "preload/agent/reel_binding.h"
#include "preload/agent/sudden_death.h"
#include "preload/agent/tracing.h"
#include "preload/agent/vm_log.h"
#include "preload/epochs/recorder.h"
#include "preload/interpose/interpose.h"
#include "preload/interpose/signal_chain.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using protocol::ControlVerb;
using Wait = CutRequests::Wait;

// The state from which on the probes that were added to a running recording are all in place.
constexpr const char* kTraceMark = "trace";

// Never destroyed: threads keep faulting while the process exits.
Recorder* the_recorder = nullptr;

hotspot::SymbolLookup symbols_of(JavaVM* java) {
  Dl_info library{};
  void* const handle = dladdr(reinterpret_cast<void*>(java->functions->GetEnv), &library) != 0
                           ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                           : nullptr;
  if (handle == nullptr || real_dlsym()(handle, "gHotSpotVMStructs") == nullptr) {
    throw TroubleError(Trouble::kNotHotSpot, "this JVM is not HotSpot");
  }
  return [handle](const char* name) { return Address::of(real_dlsym()(handle, name)); };
}

void check_heap_can_be_forked(const hotspot::VmStructs& vm) {
  if (vm.flag("UseLargePages") && !vm.flag("UseTransparentHugePages")) {
    throw TroubleError(Trouble::kLargePages, "explicit large pages cannot be protected page by page");
  }
  if (vm.memory().pointer(vm.flag_address("AllocateHeapAt"))) {
    throw TroubleError(Trouble::kHeapInFile, "a heap in a shared file cannot be snapshotted");
  }
}

// A store's line is proved from two things that the compilers keep only on request: the position of each instruction,
// and the list of inlined methods. JVMTI's capability to redefine classes asks for that list too, but comes only with
// the first start.
void have_compilers_keep_notes(const hotspot::VmStructs& vm) {
  const Address lists_methods(vm.get_or_zero("JvmtiExport::_can_hotswap_or_post_breakpoint"));
  for (const Address flag : {vm.flag_address("DebugNonSafepoints"), lists_methods}) {
    if (flag) *static_cast<bool*>(memory::as_pointer(flag)) = true;
  }
}

std::string java_version(JNIEnv* env) {
  jclass system = env->FindClass("java/lang/System");
  jmethodID get_property = env->GetStaticMethodID(system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
  env->PushLocalFrame(4);
  auto* const version =
      static_cast<jstring>(env->CallStaticObjectMethod(system, get_property, env->NewStringUTF("java.version")));
  std::string text;
  if (env->ExceptionCheck() == JNI_FALSE && version != nullptr) {
    text.resize(env->GetStringUTFLength(version));
    env->GetStringUTFRegion(version, 0, env->GetStringLength(version), text.data());
  }
  env->ExceptionClear();
  env->PopLocalFrame(nullptr);
  env->DeleteLocalRef(system);
  return text;
}

void JNICALL on_exhaustion(jvmtiEnv* jvmti, JNIEnv* env, jint flags, const void* /*reserved*/, const char* /*text*/) {
  // A thread that fails to allocate its own Thread object cannot ask for a safepoint.
  jthread self = nullptr;
  if ((flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP) == 0 || jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) return;
  if (self != nullptr) the_recorder->requests().note_out_of_memory(env);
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
  callbacks.ClassPrepare = [](jvmtiEnv* own, JNIEnv* env, jthread, jclass prepared) {
    with_signature(own, prepared, [&](std::string_view signature) {
      bind_if_reel(env, prepared, signature);
      the_recorder->watches().note_class_prepared(signature);
    });
  };
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) { the_recorder->scheduler().begin_pause(); };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) { the_recorder->scheduler().end_pause(); };
  callbacks.ResourceExhausted = on_exhaustion;
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv* env) {
    if (the_recorder->state().is_recording()) complain_of_unmatched_marks(env);
    the_recorder->requests().finish();
  };
  check_jvmti(jvmti->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  set_events(jvmti, JVMTI_ENABLE, {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_VM_DEATH});
}

// The launcher detaches the main thread with its uncaught exception still pending. No JVMTI event that can be had in a
// running VM tells of that.
void watch_main_thread(JavaVM* java) {
  static const pthread_t main_thread = pthread_self();
  static const JNIInvokeInterface_* const original = java->functions;
  static JNIInvokeInterface_ wrapped = *original;
  wrapped.DetachCurrentThread = [](JavaVM* vm) {
    JNIEnv* env = nullptr;
    if (pthread_self() == main_thread && vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) == JNI_OK &&
        env->ExceptionCheck() == JNI_TRUE) {
      the_recorder->requests().note_main_failed();
    }
    return original->DetachCurrentThread(vm);
  };
  java->functions = &wrapped;
}

jvmtiEnv* connect(JavaVM* java) {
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

// The recorder's thread joins the system group, where a program that counts its own threads does not look.
JNIEnv* attach(JavaVM* java, jobject group) {
  JNIEnv* env = nullptr;
  JavaVMAttachArgs arguments{JNI_VERSION_1_6, const_cast<char*>("heapreel"), group};
  if (java->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&env), &arguments) != JNI_OK) {
    throw Error("the VM refused the recorder's thread");
  }
  pthread_setname_np(pthread_self(), arguments.name);
  return env;
}

// Null if it cannot be had, which stands for the main group.
jobject system_thread_group(JNIEnv* env) {
  env->PushLocalFrame(8);
  jclass thread = env->FindClass("java/lang/Thread");
  jfieldID parent = env->GetFieldID(env->FindClass("java/lang/ThreadGroup"), "parent", "Ljava/lang/ThreadGroup;");
  jmethodID get_group = env->GetMethodID(thread, "getThreadGroup", "()Ljava/lang/ThreadGroup;");
  jobject self =
      env->CallStaticObjectMethod(thread, env->GetStaticMethodID(thread, "currentThread", "()Ljava/lang/Thread;"));
  jobject main = env->ExceptionCheck() == JNI_FALSE ? env->CallObjectMethod(self, get_group) : nullptr;
  jobject group = env->ExceptionCheck() == JNI_FALSE ? env->NewGlobalRef(env->GetObjectField(main, parent)) : nullptr;
  env->ExceptionClear();
  env->PopLocalFrame(nullptr);
  return group;
}

// Turns the recorder on and off, on its own thread. JVMTI slows a VM a little, so it is left alone until the first
// start.
class RecorderSwitch {
 public:
  RecorderSwitch(JavaVM* java, JNIEnv* env, const hotspot::Vm& vm, protocol::RecorderOptions options)
      : java_(java), env_(env), vm_(vm), options_(std::move(options)) {}

  // `more` has traces and marks to add.
  std::optional<uint64_t> start(Wait wait, const protocol::RecorderOptions& more = {}) {
    const bool is_first = jvmti_ == nullptr;
    if (is_first) {
      jvmtiEnv* const jvmti = connect(java_);
      the_recorder->connect(jvmti);
      send_marks_to(*the_recorder);
      listen(jvmti);
      if (silence_jvmti_log(env_, vm_.structs.release(), symbols_of(java_))) {
        set_events(jvmti, JVMTI_ENABLE, {JVMTI_EVENT_RESOURCE_EXHAUSTED});
      }
      bind_loaded_reels(jvmti, env_);
      watch_for_sudden_death(*the_recorder, vm_.structs,
                             Address::of(reinterpret_cast<void*>(java_->functions->GetEnv)));
      jvmti_ = jvmti;
      do_without_on_error([&] { add_marks(env_, *the_recorder, vm_, options_); });
      do_without_on_error([&] { add_traces(env_, *the_recorder, options_); });
      if (options_.allocations) do_without_on_error([&] { sampler_ = &the_recorder->sample_allocations(java_); });
    }
    add_probes(more);
    set_running(true);
    const std::optional<uint64_t> epoch = the_recorder->requests().start(env_, wait);
    // Only now, so that a call that failed just before the binding has had time to say so.
    if (is_first) revive_loaded_reels(jvmti_, env_);
    return epoch;
  }

  // As ControlServer::Obey.
  std::optional<uint64_t> obey(ControlVerb verb, const std::string& argument) {
    require_recorder();
    std::optional<uint64_t> epoch;
    if (verb == ControlVerb::kStart) {
      const auto more = protocol::RecorderOptions::parse(argument);
      const bool is_recording = the_recorder->state().is_recording();
      if (is_recording && !add_probes(more)) return std::nullopt;
      epoch =
          is_recording ? the_recorder->requests().mark(kTraceMark, Wait::kUntilDone) : start(Wait::kUntilDone, more);
    } else if (verb == ControlVerb::kStop) {
      if (!the_recorder->state().is_recording()) return std::nullopt;
      epoch = the_recorder->requests().stop(Wait::kUntilDone);
      if (!the_recorder->state().is_recording()) set_running(false);
    } else if (verb == ControlVerb::kMark) {
      if (!the_recorder->state().is_recording()) throw Error("its recorder is paused: run 'heapreel start' first");
      epoch = the_recorder->requests().mark(argument, Wait::kUntilDone);
    } else {
      throw Error("its recorder does not know this command");
    }
    if (epoch) return epoch;
    require_recorder();
    throw Error(std::string("the state was lost, as its snapshot failed; the recorder is now ") +
                (the_recorder->state().is_recording() ? "running" : "paused"));
  }

 private:
  static void do_without_on_error(FunctionRef<void()> add) {
    try {
      add();
    } catch (const Error& error) {
      complain({error.what(), "; recording goes on without"});
    }
  }

  void set_running(bool is_running) {
    set_events(jvmti_, is_running ? JVMTI_ENABLE : JVMTI_DISABLE,
               {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START});
    if (sampler_ != nullptr) sampler_->set_running(is_running);
  }

  // Says whether any was new.
  bool add_probes(const protocol::RecorderOptions& more) {
    const bool has_new_marks = add_marks(env_, *the_recorder, vm_, more);
    return add_traces(env_, *the_recorder, more) || has_new_marks;
  }

  static void require_recorder() {
    if (!the_recorder->state().has_ended()) return;
    const std::string failure = the_recorder->state().ending().failure();
    throw Error(failure.empty() ? "it is exiting" : "its recording stopped for good: " + failure);
  }

  JavaVM* java_;
  JNIEnv* env_;
  const hotspot::Vm& vm_;
  const protocol::RecorderOptions options_;
  jvmtiEnv* jvmti_ = nullptr;
  AllocationSampler* sampler_ = nullptr;
};

void warn_if_untested(const hotspot::Release& release) {
  if (release.is_tested) return;
  complain({"JDK ", std::to_string(release.major),
            " is not a tested release. It passed the checks and is recorded, but every collection is followed as a "
            "full one is"});
}

void start_recording(JavaVM* java, JNIEnv* creator_env) {
  const char* const text = getenv(protocol::kOptionsVariable);
  const auto options = protocol::RecorderOptions::parse(text == nullptr ? "" : text);
  const hotspot::SymbolLookup symbols = symbols_of(java);
  take_first_place_for_faults();
  const auto* const vm = new hotspot::Vm(*new memory::LiveMemory, symbols);
  check_heap_can_be_forked(vm->structs);
  have_compilers_keep_notes(vm->structs);

  std::promise<void> started;
  std::future<void> has_started = started.get_future();
  std::thread([&, group = system_thread_group(creator_env), started = std::move(started)]() mutable {
    JNIEnv* env = nullptr;
    std::optional<ControlServer> control;
    std::optional<RecorderSwitch> recorder_switch;
    try {
      env = attach(java, group);
      env->DeleteGlobalRef(group);
      check_jvm(env, *vm);
      control.emplace(options.paused);
      the_recorder = new Recorder(*vm, options, java_version(env), control->wake());
      recorder_switch.emplace(java, env, *vm, options);
      if (!options.paused) recorder_switch->start(Wait::kNo);
    } catch (const std::exception&) {
      if (env != nullptr) java->DetachCurrentThread();
      return started.set_exception(std::current_exception());
    }
    started.set_value();
    // Detaching would block for good once the VM is exiting, and a thread must not end while attached.
    for (;;) {
      the_recorder->scheduler().keep_time(env);
      serve_tracing(env, *the_recorder);
      control->serve(
          [&](ControlVerb verb, const std::string& argument) { return recorder_switch->obey(verb, argument); });
    }
  }).detach();
  has_started.get();
  watch_main_thread(java);
  warn_if_untested(vm->structs.release());
}

}  // namespace

void start_agent(JavaVM* java, JNIEnv* env) {
  // A launcher's JNI_CreateJavaVM may forward to the real one, and both may be wrapped.
  static std::atomic<bool> started = false;
  if (started.exchange(true)) return;
  use_trouble_file();
  try {
    start_recording(java, env);
  } catch (const std::exception& error) {
    complain_of_not_recording(error);
  }
}

}  // namespace heapreel::preload
