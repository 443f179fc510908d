#pragma once

// Connects the native method of heapreel.Reel to the recorder.

#include "preload/epochs/recorder.h"

namespace heapreel::preload {

void bind_if_reel(JNIEnv* env, jclass type, std::string_view signature);
// The class may have been loaded by a Java agent, or while the recorder was paused.
void bind_loaded_reels(jvmtiEnv* jvmti, JNIEnv* env);
// A Reel that was used before it was bound has concluded that there is no recorder.
void revive_loaded_reels(jvmtiEnv* jvmti, JNIEnv* env);

// As in "Lheapreel/Reel;". Does nothing if the VM will not tell it.
void with_signature(jvmtiEnv* jvmti, jclass type, FunctionRef<void(std::string_view)> use);

}  // namespace heapreel::preload
