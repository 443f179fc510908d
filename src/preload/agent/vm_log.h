#pragma once

#include <jni.h>

#include "hotspot/vm_structs.h"

namespace heapreel::preload {

// Since JDK 11 the VM logs each ResourceExhausted event as an error, by default on the program's stdout. This turns the
// tag "jvmti" off there and on stderr, unless the user's -Xlog names it.
// Returns false if the VM has such a log, and its commands cannot be reached.
bool silence_jvmti_log(JNIEnv* env, const hotspot::Release& release, const hotspot::SymbolLookup& symbols);

}  // namespace heapreel::preload
