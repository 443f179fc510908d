#pragma once

// Connects the probes' native methods to the recorder, and switches tracing on. For the recorder's thread.

#include "preload/epochs/recorder.h"

namespace heapreel::preload {

// Adds the traces and conditions of `options`, and says whether any was new. Throws Error if the JVM cannot be traced.
bool add_traces(JNIEnv* env, Residence& residence, Recorder& recorder, const protocol::RecorderOptions& options);

// While the recorder is paused: takes its probes out of the program's code, or puts them back.
void set_probes_withdrawn(JNIEnv* env, Recorder& recorder, bool is_withdrawn);

// Does what the program's threads have asked for: a mark for a watched condition, and probes for loaded classes.
void serve_tracing(JNIEnv* env, Residence& residence, Recorder& recorder);

}  // namespace heapreel::preload
