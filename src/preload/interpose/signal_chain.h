#pragma once

namespace heapreel::preload {

// Puts the recorder first in line for SIGSEGV, for good. Whoever asks or sets a handler from then on sees the one that
// the program has, and that one gets every fault that is not the recorder's.
void take_first_place_for_faults();

}  // namespace heapreel::preload
