#pragma once

#include "preload/epochs/recorder.h"

namespace heapreel::preload {

// From now on, a last state is saved if the process aborts, or exits without the VM's shutdown. `in_libjvm` is any
// address in the VM's code. Call it once. Throws Error.
void watch_for_sudden_death(const Residence& residence, Address in_libjvm);

}  // namespace heapreel::preload
