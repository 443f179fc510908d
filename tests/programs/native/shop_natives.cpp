#include <jni.h>

extern "C" JNIEXPORT void JNICALL Java_Shop_holdGlobally(JNIEnv* jni, jclass /*shop*/, jobject object) {
  jni->NewGlobalRef(object);
}
