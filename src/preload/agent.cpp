// Connects the recorder to the VM: JVMTI's events, the recorder's own thread, and heapreel.Reel.

#include "preload/agent.h"

#include <future>

#include "memory/live_memory.h"
#include "preload/complain.h"
#include "preload/interpose.h"
#include "preload/recorder.h"
#include "preload/signal_chain.h"

namespace heapreel::preload {
namespace {

constexpr jsize kMaxMarkLength = 1024;

// Never destroyed: threads keep faulting while the process exits.
Recorder* recorder = nullptr;

hotspot::SymbolLookup symbols_of(JavaVM* java) {
  Dl_info library{};
  void* const handle = dladdr(reinterpret_cast<void*>(java->functions->GetEnv), &library) != 0
                           ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                           : nullptr;
  if (handle == nullptr || real_dlsym()(handle, "gHotSpotVMStructs") == nullptr) {
    throw Error(
        "this JVM is not HotSpot; use an OpenJDK build, with -XX:+UseG1GC, -XX:+UseParallelGC or -XX:+UseSerialGC");
  }
  return [handle](const char* name) { return Address::of(real_dlsym()(handle, name)); };
}

void check_heap_can_be_forked(const hotspot::VmStructs& vm) {
  if (vm.flag("UseLargePages") && !vm.flag("UseTransparentHugePages")) {
    throw Error(
        "explicit large pages cannot be protected page by page; run with -XX:-UseLargePages, or with "
        "-XX:+UseTransparentHugePages");
  }
  if (vm.memory().pointer(vm.flag_address("AllocateHeapAt"))) {
    throw Error("a heap in a shared file cannot be snapshotted; run without -XX:AllocateHeapAt");
  }
}

// Without this the compilers describe only safepoints, and a store in inlined code is blamed on the wrong line.
void describe_every_instruction(const hotspot::VmStructs& vm) {
  if (const Address flag = vm.flag_address("DebugNonSafepoints")) *static_cast<bool*>(memory::as_pointer(flag)) = true;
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

void JNICALL on_mark(JNIEnv* env, jclass /*reel*/, jstring name) {
  std::u16string units(std::min(env->GetStringLength(name), kMaxMarkLength), u'\0');
  env->GetStringRegion(name, 0, static_cast<jsize>(units.size()), reinterpret_cast<jchar*>(units.data()));
  std::string text(units.size() * 3 + 4, '\0');
  text.resize(hotspot::to_utf8(
      units.size(), [&](uint32_t index) { return units[index]; }, text));
  recorder->mark(text);
}

// Binding by hand works in any class loader, and needs no System.loadLibrary, which newer JDKs warn about.
void JNICALL bind_if_reel(jvmtiEnv* jvmti, JNIEnv* env, jthread /*thread*/, jclass prepared) {
  char* signature = nullptr;
  if (jvmti->GetClassSignature(prepared, &signature, nullptr) != JVMTI_ERROR_NONE) return;
  const bool is_reel = std::string_view(signature) == "Lheapreel/Reel;";
  jvmti->Deallocate(reinterpret_cast<unsigned char*>(signature));
  const JNINativeMethod cut{const_cast<char*>("cut"), const_cast<char*>("(Ljava/lang/String;)V"),
                            reinterpret_cast<void*>(&on_mark)};
  if (is_reel && env->RegisterNatives(prepared, &cut, 1) != JNI_OK) env->ExceptionClear();
}

// A Java agent may have loaded it before we started.
void bind_loaded_reel(jvmtiEnv* jvmti, JNIEnv* env) {
  jint count = 0;
  jclass* classes = nullptr;
  if (env->PushLocalFrame(16) != JNI_OK) return env->ExceptionClear();
  if (jvmti->GetLoadedClasses(&count, &classes) == JVMTI_ERROR_NONE) {
    if (env->EnsureLocalCapacity(count) != JNI_OK) env->ExceptionClear();
    for (jclass loaded : std::span(classes, count)) bind_if_reel(jvmti, env, nullptr, loaded);
    jvmti->Deallocate(reinterpret_cast<unsigned char*>(classes));
  }
  env->PopLocalFrame(nullptr);
}

void listen(jvmtiEnv* jvmti) {
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = bind_if_reel;
  callbacks.GarbageCollectionStart = [](jvmtiEnv*) { recorder->begin_pause(); };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv*) { recorder->end_pause(); };
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) { recorder->finish(); };
  check_jvmti(jvmti->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  // Finish comes before start, so that no pause is seen to begin and never end.
  for (const jvmtiEvent event : {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                 JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_VM_DEATH}) {
    check_jvmti(jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr), "SetEventNotificationMode");
  }
}

jvmtiEnv* connect(JavaVM* java) {
  jvmtiEnv* jvmti = nullptr;
  if (java->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) {
    throw Error("this JVM was built without JVMTI; use the server VM");
  }
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  capabilities.can_generate_garbage_collection_events = 1;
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

jobject system_thread_group(jvmtiEnv* jvmti, JNIEnv* env) {
  jint count = 0;
  jthreadGroup* groups = nullptr;
  check_jvmti(jvmti->GetTopThreadGroups(&count, &groups), "GetTopThreadGroups");
  jobject group = env->NewGlobalRef(groups[0]);
  env->DeleteLocalRef(groups[0]);
  jvmti->Deallocate(reinterpret_cast<unsigned char*>(groups));
  return group;
}

void start_recording(JavaVM* java, JNIEnv* creator_env) {
  const char* const text = getenv(format::kOptionsVariable);
  const auto options = format::RecorderOptions::parse(text == nullptr ? "" : text);
  const hotspot::SymbolLookup symbols = symbols_of(java);
  take_first_place_for_faults();
  const auto* const vm = new hotspot::Vm(*new memory::LiveMemory, symbols);
  check_heap_can_be_forked(vm->structs);
  describe_every_instruction(vm->structs);
  jvmtiEnv* const jvmti = connect(java);

  std::promise<void> started;
  std::future<void> has_started = started.get_future();
  std::thread([&, group = system_thread_group(jvmti, creator_env), started = std::move(started)]() mutable {
    JNIEnv* env = nullptr;
    try {
      env = attach(java, group);
      env->DeleteGlobalRef(group);
      recorder = new Recorder(*vm, jvmti, options, java_version(env));
      listen(jvmti);
      bind_loaded_reel(jvmti, env);
      recorder->start(env);
    } catch (const std::exception&) {
      if (env != nullptr) java->DetachCurrentThread();
      return started.set_exception(std::current_exception());
    }
    started.set_value();
    recorder->keep_time(env);
    // Detaching would block for good once the VM is exiting, and a thread must not end while attached.
    for (;;) pause();
  }).detach();
  has_started.get();
}

}  // namespace

void start_agent(JavaVM* java, JNIEnv* env) {
  // A launcher's JNI_CreateJavaVM may forward to the real one, and both may be wrapped.
  static std::atomic<bool> started = false;
  if (started.exchange(true)) return;
  try {
    start_recording(java, env);
  } catch (const std::exception& error) {
    complain({"not recording: ", error.what()});
  }
}

}  // namespace heapreel::preload
