#pragma once

// Connects the probes' native methods to the recorder, and switches tracing on. For the recorder's thread.

#include "preload/epochs/recorder.h"

namespace heapreel::preload {

// Adds the traces and conditions of `options`, and says whether any was new. Throws Error if the JVM cannot be traced.
bool add_traces(JNIEnv* env, Recorder& recorder, const protocol::RecorderOptions& options);

// Does what the program's threads have asked for: a mark for a watched condition, and probes for loaded classes.
void serve_tracing(JNIEnv* env, Recorder& recorder);

}  // namespace heapreel::preload
