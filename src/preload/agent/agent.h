#pragma once

#include <jni.h>

namespace heapreel::preload {

// Starts recording a VM that this thread has just created, and returns once the first state is fixed, unless the
// recorder is to begin paused. If it cannot, it says why on stderr and leaves the VM alone.
void start_agent(JavaVM* java, JNIEnv* env);

}  // namespace heapreel::preload
