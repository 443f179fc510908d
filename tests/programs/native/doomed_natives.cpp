// The native methods of Doomed.java.

#undef NDEBUG

#include <jni.h>

#include <cassert>
#include <cstdlib>

namespace {

int* volatile nowhere = nullptr;

}  // namespace

extern "C" {

JNIEXPORT void JNICALL Java_Doomed_segfault(JNIEnv* /*env*/, jclass /*owner*/) {
  *nowhere = 1;
}

JNIEXPORT void JNICALL Java_Doomed_abort(JNIEnv* /*env*/, jclass /*owner*/) {
  abort();
}

JNIEXPORT void JNICALL Java_Doomed_failAssertion(JNIEnv* /*env*/, jclass /*owner*/) {
  assert(nowhere != nullptr);
}

JNIEXPORT void JNICALL Java_Doomed_exit(JNIEnv* /*env*/, jclass /*owner*/, jint status) {
  exit(status);
}
}
