#include "preload/agent/reel_binding.h"

#include "preload/pages/raw_syscall.h"
#include "preload/rewriting/java_calls.h"

namespace heapreel::preload {
namespace {

constexpr std::string_view kReelSignature = "Lheapreel/Reel;";

void JNICALL on_mark(JNIEnv* env, jclass /*reel*/, jstring name) {
  if (const Recorder::Current recorder; recorder)
    recorder->requests().mark(text_of(env, name), CutRequests::Wait::kNo, {own_thread_id()});
}

// Binding by hand works in any class loader, and needs no System.loadLibrary, which newer JDKs warn about.
void bind(JNIEnv* env, jclass reel) {
  const JNINativeMethod cut = native_method("cut", "(Ljava/lang/String;)V", on_mark);
  if (env->RegisterNatives(reel, &cut, 1) != JNI_OK) env->ExceptionClear();
}

void revive(JNIEnv* env, jclass reel) {
  jfieldID absent = env->GetStaticFieldID(reel, "recorderAbsent", "Z");
  if (absent != nullptr) {
    env->SetStaticBooleanField(reel, absent, JNI_FALSE);
  } else {
    env->ExceptionClear();
  }
}

void for_each_loaded_reel(jvmtiEnv* jvmti, JNIEnv* env, void (*visit)(JNIEnv*, jclass)) {
  jint count = 0;
  jclass* classes = nullptr;
  if (env->PushLocalFrame(16) != JNI_OK) return env->ExceptionClear();
  if (jvmti->GetLoadedClasses(&count, &classes) == JVMTI_ERROR_NONE) {
    if (env->EnsureLocalCapacity(count) != JNI_OK) env->ExceptionClear();
    for (jclass loaded : std::span(classes, count)) {
      with_signature(jvmti, loaded, [&](std::string_view signature) {
        if (signature == kReelSignature) visit(env, loaded);
      });
    }
    jvmti->Deallocate(reinterpret_cast<unsigned char*>(classes));
  }
  env->PopLocalFrame(nullptr);
}

}  // namespace

void with_signature(jvmtiEnv* jvmti, jclass type, FunctionRef<void(std::string_view)> use) {
  char* signature = nullptr;
  if (jvmti->GetClassSignature(type, &signature, nullptr) != JVMTI_ERROR_NONE) return;
  use(signature);
  jvmti->Deallocate(reinterpret_cast<unsigned char*>(signature));
}

void bind_if_reel(JNIEnv* env, jclass type, std::string_view signature) {
  if (signature == kReelSignature) bind(env, type);
}

void bind_loaded_reels(jvmtiEnv* jvmti, JNIEnv* env) {
  for_each_loaded_reel(jvmti, env, bind);
}

void revive_loaded_reels(jvmtiEnv* jvmti, JNIEnv* env) {
  for_each_loaded_reel(jvmti, env, revive);
}

}  // namespace heapreel::preload
