#pragma once

#include "preload/epochs/safepoint_queue.h"
#include "preload/marks/mark_conditions.h"
#include "preload/marks/mark_rules.h"
#include "preload/pages/recording_state.h"
#include "preload/watch/private_pages.h"

namespace heapreel::preload {

// What all the recordings of one JVM share. It lives as long as the process: faults, the VM's mappings and rewritten
// code reach it at any time.
struct Residence {
  // `thread_wake` is what the recorder's thread sleeps on. Throws Error.
  Residence(const hotspot::Vm& live_vm, Wake& thread_wake) : vm(live_vm), wake(thread_wake) {}

  const hotspot::Vm& vm;
  Wake& wake;
  const hotspot::LiveObjects objects{vm};
  DirtyPages dirty{vm.heap.reserved()};
  PageProtection protection{vm.heap.reserved(), dirty};
  PrivatePages private_pages{protection};
  MarkConditions conditions;
  MarkRules mark_rules;
  SafepointQueue queue;
  // Last, as it shows itself to the interposers.
  RecordingState state{vm.heap, protection, wake};
};

}  // namespace heapreel::preload
