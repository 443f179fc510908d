#pragma once

// Brings the VM's events to whichever recording is current.

#include <jvmti.h>

#include "preload/epochs/residence.h"

namespace heapreel::preload {

// Once, on the recorder's thread. JVMTI slows a VM a little, so this waits for the first start. Throws Error.
jvmtiEnv* connect_to_vm(JavaVM* java, JNIEnv* env, Residence& residence);
// Throws Error.
void set_following_collections(jvmtiEnv* jvmti, bool is_following);

// Once. With no `main_thread`, any thread may be that.
void watch_main_thread(JavaVM* java, std::optional<pthread_t> main_thread);

}  // namespace heapreel::preload
