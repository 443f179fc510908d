// Stands in for a JVM that is not HotSpot: it has the invocation interface and none of HotSpot's tables.

#include <jni.h>

namespace {

jint get_env(JavaVM* /*vm*/, void** /*env*/, jint /*version*/) {
  return JNI_EVERSION;
}

}  // namespace

JNIEXPORT jint JNICALL JNI_CreateJavaVM(JavaVM** vm, void** env, void* /*arguments*/) {
  static const JNIInvokeInterface_ functions{.GetEnv = get_env};
  static JavaVM foreign{&functions};
  *vm = &foreign;
  *env = nullptr;
  return JNI_OK;
}
