#pragma once

#include <jni.h>

#include "hotspot/vm/vm.h"

namespace heapreel::preload {

// Makes objects and frames through JNI, and reads them back as the recorder would. A version number says nothing of
// what a vendor has changed, so every JVM is checked. Throws Error, naming the JVM and the fact, if one fails.
// The caller must be an attached thread with no Java frames, and guarded reads must work.
void check_jvm(JNIEnv* env, const hotspot::Vm& vm);

}  // namespace heapreel::preload
