// The native methods of Natives.java.

#include <jni.h>

namespace {

[[gnu::noipa]] void store_in_native_code(jint* element, jint value) {
  *element = value;  // native store
}

}  // namespace

extern "C" {

JNIEXPORT void JNICALL Java_Natives_storeCritical(JNIEnv* env, jclass /*owner*/, jintArray array, jint index,
                                                  jint value) {
  auto* elements = static_cast<jint*>(env->GetPrimitiveArrayCritical(array, nullptr));
  store_in_native_code(elements + index, value);
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
}
}
