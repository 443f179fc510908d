#include "preload/rewriting/class_finder.h"

#include <algorithm>

#include "base/error.h"

namespace heapreel::preload {

std::string dotted(std::string_view vm_name) {
  std::string name(vm_name);
  std::ranges::replace(name, '/', '.');
  return name;
}

ClassFinder::ClassFinder(JNIEnv* env)
    : class_class_(static_cast<jclass>(env->NewGlobalRef(env->FindClass("java/lang/Class")))),
      for_name_(env->GetStaticMethodID(class_class_, "forName",
                                       "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;")) {
  if (for_name_ == nullptr) throw Error("this JVM has no Class.forName");
}

jclass ClassFinder::find(JNIEnv* env, jobject loader, std::string_view vm_name, Initialisation initialisation) const {
  jstring name = env->NewStringUTF(dotted(vm_name).c_str());
  jobject found =
      name == nullptr ? nullptr : env->CallStaticObjectMethod(class_class_, for_name_, name, initialisation, loader);
  if (env->ExceptionCheck() == JNI_TRUE) {
    env->ExceptionClear();
    found = nullptr;
  }
  env->DeleteLocalRef(name);
  return static_cast<jclass>(found);
}

}  // namespace heapreel::preload
