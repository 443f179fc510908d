#pragma once

#include "preload/faults/fault_handler.h"
#include "preload/interpose/signal_masks.h"
#include "preload/pages/replaceable.h"

namespace heapreel::preload {

// Puts the recorder first in line for SIGSEGV. Whoever asks or sets a handler from then on sees the one that
// the program has, and that one gets every fault that is not the recorder's.
void take_first_place_for_faults();
// False if a handler was set past the interposers since.
bool is_first_for_faults();
// Only while no call reaches the interposers.
void give_up_first_place_for_faults();

// It must hold a handler before any page is protected.
Replaceable<FaultHandler>& current_fault_handler();

// Does what rt_sigaction would for SIGSEGV. False, with nothing done, if the call can go to the kernel.
bool exchange_fault_action(const KernelAction* action, KernelAction* old);

}  // namespace heapreel::preload
