// The native method of Zoo.java.

#include <jni.h>

extern "C" JNIEXPORT void JNICALL Java_Zoo_holdGlobally(JNIEnv* env, jclass /*owner*/, jobject object) {
  env->NewGlobalRef(object);
}
