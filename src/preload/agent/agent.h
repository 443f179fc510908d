#pragma once

#include <jni.h>

namespace heapreel::preload {

// Starts recording a VM that this thread has just created, and returns once the first state is fixed, unless the
// recorder is to begin paused. If it cannot, it says why on stderr and leaves the VM alone.
void start_agent(JavaVM* java, JNIEnv* env);

// For a VM that is running, on one of its threads. Starts the recorder's thread, which changes nothing until it is told
// to attach, and ends if it then has to refuse. False on failure.
bool start_late_agent(JavaVM* java);

}  // namespace heapreel::preload
