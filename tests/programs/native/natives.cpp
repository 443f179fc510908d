// The native methods of Natives.java.

#include <jni.h>

#include <csignal>

namespace {

[[gnu::noinline]] void store_in_native_code(jint* element, jint value) {
  *element = value;  // native store
}

struct sigaction earlier_action;

// As crash reporters do. A fault of the recorder's that came here would end as a crash.
void pass_to_earlier_handler(int signal, siginfo_t* info, void* context) {
  earlier_action.sa_sigaction(signal, info, context);
}

}  // namespace

extern "C" {

JNIEXPORT void JNICALL Java_Natives_installChainingHandler(JNIEnv* /*env*/, jclass /*owner*/) {
  struct sigaction action {};
  action.sa_sigaction = pass_to_earlier_handler;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_action);
}

JNIEXPORT void JNICALL Java_Natives_storeCritical(JNIEnv* env, jclass /*owner*/, jintArray array, jint index,
                                                  jint value) {
  auto* elements = static_cast<jint*>(env->GetPrimitiveArrayCritical(array, nullptr));
  store_in_native_code(elements + index, value);
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
}
}
