#pragma once

#include <jni.h>

#include <string>

namespace heapreel::preload {

// "shop/Order" gives "shop.Order".
std::string dotted(std::string_view vm_name);

// Finds a class as a loader's own code would.
class ClassFinder {
 public:
  enum Initialisation : jboolean { kLeaveAsItIs = JNI_FALSE, kInitialise = JNI_TRUE };

  // Throws Error.
  explicit ClassFinder(JNIEnv* env);

  // `loader` is null for the boot loader. Gives a local reference, or null, and leaves no exception.
  jclass find(JNIEnv* env, jobject loader, std::string_view vm_name,
              Initialisation initialisation = kLeaveAsItIs) const;

 private:
  jclass class_class_;
  jmethodID for_name_;
};

}  // namespace heapreel::preload
