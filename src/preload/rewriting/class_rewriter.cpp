#include "preload/rewriting/class_rewriter.h"

#include <span>

#include "base/error.h"

namespace heapreel::preload {

ClassRewriter::ClassRewriter(JNIEnv* env, Callee callee, const ClassFinder& finder, Editor& editor)
    : callee_(std::move(callee)), finder_(finder), editor_(editor) {
  JavaVM* java = nullptr;
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  capabilities.can_get_constant_pool = 1;
  if (env->GetJavaVM(&java) != JNI_OK || java->GetEnv(reinterpret_cast<void**>(&jvmti_), JVMTI_VERSION_1_2) != JNI_OK ||
      jvmti_->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
      jvmti_->SetEnvironmentLocalStorage(this) != JVMTI_ERROR_NONE) {
    throw Error("this JVM does not let its classes be rewritten");
  }
  jclass defined =
      env->DefineClass(std::string(callee_.name).c_str(), nullptr, reinterpret_cast<const jbyte*>(callee_.bytes.data()),
                       static_cast<jsize>(callee_.bytes.size()));
  if (defined == nullptr) {
    env->ExceptionClear();
    throw Error("this JVM refused the class of the probes");
  }
  env->DeleteLocalRef(defined);
}

ClassRewriter& ClassRewriter::owner_of(jvmtiEnv* jvmti) {
  void* owner = nullptr;
  jvmti->GetEnvironmentLocalStorage(&owner);
  return *static_cast<ClassRewriter*>(owner);
}

// The VM warns on stdout if a JDK class's natives are bound with no JDK method on the stack. So they are bound as
// Class.forName links the class.
void ClassRewriter::initialise_callee(JNIEnv* env) {
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = [](jvmtiEnv* jvmti, JNIEnv* caller, jthread /*thread*/, jclass type) {
    const ClassRewriter& self = owner_of(jvmti);
    if (self.name_of(type) == self.callee_.name)
      caller->RegisterNatives(type, self.callee_.natives.data(), static_cast<jint>(self.callee_.natives.size()));
  };
  jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti_->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, nullptr);
  jclass callee = finder_.find(env, nullptr, callee_.name, ClassFinder::kInitialise);
  jvmti_->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_CLASS_PREPARE, nullptr);
  if (callee == nullptr) throw Error("the class of the probes failed in this JVM");
  env->DeleteLocalRef(callee);
}

void ClassRewriter::start(JNIEnv* env) {
  initialise_callee(env);
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = [](jvmtiEnv* jvmti, JNIEnv* caller, jclass, jobject loader, const char* name, jobject,
                                   jint size, const unsigned char* bytes, jint* new_size, unsigned char** new_bytes) {
    Editor& editor = owner_of(jvmti).editor_;
    try {
      const std::string probed = editor.rewrite(caller, loader, name == nullptr ? "" : name,
                                                {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
      if (probed.empty() || jvmti->Allocate(static_cast<jlong>(probed.size()), new_bytes) != JVMTI_ERROR_NONE) return;
      *new_size = static_cast<jint>(probed.copy(reinterpret_cast<char*>(*new_bytes), probed.size()));
    } catch (const std::exception& error) {
      // The VM judges a malformed class for itself.
      if (name != nullptr) editor.note_failure(name, error.what());
    }
  };
  if (jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
      jvmti_->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr) != JVMTI_ERROR_NONE) {
    throw Error("this JVM does not show its classes as they load");
  }
}

void ClassRewriter::set_listening(bool is_listening) {
  jvmti_->SetEventNotificationMode(is_listening ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                                   nullptr);
}

std::string_view ClassRewriter::obstacle_for(JNIEnv* env, jobject loader, std::string_view class_name) const {
  // The VM allows no call out of Java there.
  if (class_name.starts_with("jdk/internal/vm/Continuation") || class_name == "java/lang/VirtualThread")
    return "the VM runs it while it switches threads";
  if (loader == nullptr) return {};
  // The VM is about to ask this loader for the superclass, so it can be asked for one more.
  jclass seen = finder_.find(env, loader, callee_.name);
  env->DeleteLocalRef(seen);
  return seen == nullptr ? "its class loader does not give it the probes' class" : "";
}

std::string ClassRewriter::name_of(jclass type) const {
  VmOwned<char> signature(jvmti_);
  if (type == nullptr || jvmti_->GetClassSignature(type, &signature.items, nullptr) != JVMTI_ERROR_NONE) return {};
  const std::string_view text = signature.items;
  return text.starts_with('L') ? std::string(text.substr(1, text.size() - 2)) : std::string();
}

bool ClassRewriter::can_rewrite(const LoadedClass& loaded) const {
  jboolean is_modifiable = JNI_FALSE;
  jvmti_->IsModifiableClass(loaded.type, &is_modifiable);
  // JDK 8 calls the classes that it spins for lambdas modifiable, and can crash on them.
  const bool is_spun =
      loaded.name.find("$$Lambda") != std::string::npos || loaded.name.find("/LambdaForm$") != std::string::npos;
  return is_modifiable == JNI_TRUE && !is_spun && loaded.name != callee_.name;
}

bool ClassRewriter::rewrite_loaded(JNIEnv* env, FunctionRef<void(std::vector<LoadedClass>&)> choose) {
  jint count = 0;
  VmOwned<jclass> loaded(jvmti_);
  if (env->PushLocalFrame(16) != JNI_OK) {
    env->ExceptionClear();
    return false;
  }
  if (jvmti_->GetLoadedClasses(&count, &loaded.items) != JVMTI_ERROR_NONE) count = 0;
  if (env->EnsureLocalCapacity(count + 16) != JNI_OK) env->ExceptionClear();
  std::vector<LoadedClass> classes;
  for (jclass type : std::span(loaded.items, count)) {
    if (std::string name = name_of(type); !name.empty()) classes.push_back({type, std::move(name)});
  }
  choose(classes);
  std::vector<jclass> chosen;
  chosen.reserve(classes.size());
  for (const LoadedClass& each : classes) chosen.push_back(each.type);

  // A batch fails as a whole.
  if (!chosen.empty() &&
      jvmti_->RetransformClasses(static_cast<jint>(chosen.size()), chosen.data()) != JVMTI_ERROR_NONE) {
    for (const LoadedClass& each : classes) {
      if (const jvmtiError error = jvmti_->RetransformClasses(1, &each.type); error != JVMTI_ERROR_NONE)
        editor_.note_failure(each.name, "the VM refused to rewrite it, with JVMTI error " + std::to_string(error));
    }
  }
  env->ExceptionClear();
  env->PopLocalFrame(nullptr);
  return !chosen.empty();
}

}  // namespace heapreel::preload
