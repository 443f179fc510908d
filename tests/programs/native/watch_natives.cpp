// The native methods of WatchedRoutes.java.

#include <jni.h>

#include <array>

extern "C" {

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
