#pragma once

// Connects the hooks in the program's code to the recorder.

#include "preload/epochs/recorder.h"

namespace heapreel::preload {

// On the recorder's thread. Adds the marks that `options` asks for, and that for uncaught exceptions. Says whether any
// was new. Throws Error if the JVM's classes cannot be rewritten.
bool add_marks(JNIEnv* env, Recorder& recorder, const hotspot::Vm& vm, const protocol::RecorderOptions& options);

// As the JVM exits.
void complain_of_unmatched_marks(JNIEnv* env);

}  // namespace heapreel::preload
