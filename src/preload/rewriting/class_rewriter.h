#pragma once

#include <jvmti.h>

#include <vector>

#include "base/function_ref.h"
#include "preload/rewriting/class_finder.h"

namespace heapreel::preload {

// What JVMTI has allocated.
template <class T>
class VmOwned {
 public:
  explicit VmOwned(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  VmOwned(const VmOwned&) = delete;
  ~VmOwned() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(items)); }

  T* items = nullptr;

 private:
  jvmtiEnv* jvmti_;
};

JNINativeMethod native_method(const char* name, const char* signature, auto* function) {
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

// Makes classes call a class of ours, as they load and once they have. Each rewriter sees what the program's agents and
// the rewriters before it made of a class. It must live as long as the process. Names have slashes.
class ClassRewriter {
 public:
  class Editor {
   public:
    // On any thread. Empty if the class stays as it is. `name` is empty if the loader gave none. It may throw.
    virtual std::string rewrite(JNIEnv* env, jobject loader, std::string_view name, std::string_view bytes) = 0;
    virtual void note_failure(std::string_view class_name, const std::string& reason) = 0;

   protected:
    ~Editor() = default;
  };

  // In java.lang, where every loader and module can see it, and the boot path stays as it is.
  struct Callee {
    std::string_view name;
    std::string bytes;
    std::vector<JNINativeMethod> natives;
  };

  struct LoadedClass {
    jclass type;
    std::string name;
  };

  // Defines the callee. Throws Error.
  ClassRewriter(JNIEnv* env, Callee callee, const ClassFinder& finder, Editor& editor);

  // On the recorder's thread, once the callee's natives can be called. Throws Error.
  void start(JNIEnv* env);
  // On that thread. While it is off, a class that loads or is rewritten has none of this rewriter's changes.
  void set_listening(bool is_listening);
  // On that thread. Rewrites the classes that `choose` leaves in the list, all at once, since each batch makes the VM
  // discard compiled code. Says whether there were any.
  bool rewrite_loaded(JNIEnv* env, FunctionRef<void(std::vector<LoadedClass>&)> choose);

  // While a class is being rewritten: why it must not call the callee, or nothing.
  std::string_view obstacle_for(JNIEnv* env, jobject loader, std::string_view class_name) const;
  bool can_rewrite(const LoadedClass& loaded) const;
  // Empty for an array and for null.
  std::string name_of(jclass type) const;
  jvmtiEnv* jvmti() const { return jvmti_; }

 private:
  static ClassRewriter& owner_of(jvmtiEnv* jvmti);
  void initialise_callee(JNIEnv* env);

  const Callee callee_;
  const ClassFinder& finder_;
  Editor& editor_;
  jvmtiEnv* jvmti_ = nullptr;
};

}  // namespace heapreel::preload
