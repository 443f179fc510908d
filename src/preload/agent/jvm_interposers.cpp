// Every JVM begins with JNI_CreateJavaVM, which the java launcher finds with dlsym and other hosts link to. Wrapping it
// starts the recorder before main(), with no flag or variable that the program could notice or pass on.

#include <jvmti.h>
#include <unistd.h>

#include <cstring>

#include "preload/agent/agent.h"
#include "preload/interpose/deaf_threads.h"
#include "preload/interpose/interpose.h"
#include "preload/interpose/signal_masks.h"
#include "preload/pages/complain.h"
#include "preload/pages/recording_state.h"

namespace heapreel::preload {
namespace {

constexpr const char* kCreateName = "JNI_CreateJavaVM";
using Create = jint (*)(JavaVM**, void**, void*);

std::atomic<void*> looked_up_create = nullptr;

jint create_and_record(void* create, JavaVM** vm, void** env, void* arguments) {
  if (create == nullptr) return JNI_ERR;
  keep_faults_deliverable();
  const jint result = reinterpret_cast<Create>(create)(vm, env, arguments);
  if (result != JNI_OK) return result;
  start_agent(*vm, static_cast<JNIEnv*>(*env));
  if (RecordingState::installed() == nullptr) return result;
  if (const long thread = reach_deaf_threads())
    complain({"thread ", std::to_string(thread), " blocked SIGSEGV before the JVM was loaded"}, Trouble::kDeafThread);
  return result;
}

jint create_looked_up(JavaVM** vm, void** env, void* arguments) {
  return create_and_record(looked_up_create, vm, env, arguments);
}

void* look_up_create(void* handle, const char* name) {
  void* create = real_dlsym()(handle, name);
  // A host that asks whether a JVM is loaded must not find our own export.
  if (create != nullptr && is_in_this_library(create)) create = real_dlsym()(RTLD_NEXT, name);
  if (create == nullptr) return nullptr;
  looked_up_create = create;
  keep_faults_deliverable();
  return reinterpret_cast<void*>(&create_looked_up);
}

}  // namespace

extern "C" Dlsym heapreel_choose_dlsym(void* handle, const char* name) {
  if (handle == RTLD_NEXT) return real_dlsym();
  if (std::strcmp(name, kCreateName) == 0) return look_up_create;
  return dlsym_for(handle, name);
}

}  // namespace heapreel::preload

HEAPREEL_EXPORT jint JNI_CreateJavaVM(JavaVM** vm, void** env, void* arguments) {
  using namespace heapreel::preload;
  void* create = real_dlsym()(RTLD_NEXT, kCreateName);
  // A library that was loaded privately, and its libjvm with it, still binds to this definition.
  void* jvm = create == nullptr ? dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (jvm != nullptr) create = real_dlsym()(jvm, kCreateName);
  return create_and_record(create, vm, env, arguments);
}

// HotSpot calls this once it has loaded the library for `heapreel attach`.
HEAPREEL_EXPORT jint Agent_OnAttach(JavaVM* vm, char* copy, void* /*reserved*/) {
  // The tool may be killed before it can remove the copy that it made.
  if (copy != nullptr && *copy != '\0') unlink(copy);
  return heapreel::preload::start_late_agent(vm) ? JNI_OK : JNI_ERR;
}
