#pragma once

// Connects the hooks in the program's code to the recorder.

#include "preload/epochs/recorder.h"

namespace heapreel::preload {

// On the recorder's thread, as is the next. Adds the marks that `options` asks for. That for uncaught exceptions comes
// with them, or alone if `may_discard_code`: the first class to be rewritten makes the VM discard all compiled code.
// Says whether any was new. Throws Error if the JVM's classes cannot be rewritten.
bool add_marks(JNIEnv* env, Residence& residence, const protocol::RecorderOptions& options, bool may_discard_code);
// As in HookPlacer.
void set_hooks_withdrawn(JNIEnv* env, bool is_withdrawn);

// As the JVM exits.
void complain_of_unmatched_marks(JNIEnv* env);

}  // namespace heapreel::preload
