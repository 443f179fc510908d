// The native methods of WatchedRoutes.java and WatchedPages.java.

#include <jni.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

extern "C" {

JNIEXPORT jboolean JNICALL Java_WatchedPages_kernelReads(JNIEnv* env, jclass /*owner*/, jlongArray array) {
  static const int file = memfd_create("copy", 0);
  std::array<jlong, 3> expected{};
  env->GetLongArrayRegion(array, 0, expected.size(), expected.data());
  void* const elements = env->GetPrimitiveArrayCritical(array, nullptr);
  bool is_same = true;
  // This thread keeps off the page itself, where a fault would make it wait for the watch.
  for (int count = 0; count < 10'000 && is_same; ++count) {
    std::array<jlong, 3> copy{};
    is_same = pwrite(file, elements, sizeof copy, 0) == sizeof copy &&
              pread(file, copy.data(), sizeof copy, 0) == sizeof copy && copy == expected;
  }
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
  return is_same ? JNI_TRUE : JNI_FALSE;
}

JNIEXPORT void JNICALL Java_WatchedRoutes_setField(JNIEnv* env, jclass /*owner*/, jobject target, jint value) {
  static jfieldID field = env->GetFieldID(env->GetObjectClass(target), "jni", "I");
  env->SetIntField(target, field, value);
}

JNIEXPORT void JNICALL Java_WatchedRoutes_setRegion(JNIEnv* env, jclass /*owner*/, jintArray array, jint value) {
  std::array<jint, 64> values{};
  values.fill(value);
  env->SetIntArrayRegion(array, 0, values.size(), values.data());
}

JNIEXPORT void JNICALL Java_WatchedRoutes_repeatStore(JNIEnv* env, jclass /*owner*/, jbyteArray array, jbyte value) {
  size_t count = env->GetArrayLength(array);
  void* elements = env->GetPrimitiveArrayCritical(array, nullptr);
  void* next = elements;
  asm volatile("rep stosb" : "+D"(next), "+c"(count) : "a"(value) : "memory");
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
}

JNIEXPORT void JNICALL Java_WatchedRoutes_storeFromX87(JNIEnv* env, jclass /*owner*/, jdoubleArray array, jint index,
                                                       jdouble value) {
  auto* elements = static_cast<jdouble*>(env->GetPrimitiveArrayCritical(array, nullptr));
  asm volatile("fldl %1; fstpl %0" : "=m"(elements[index]) : "m"(value) : "st");
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
}
}
