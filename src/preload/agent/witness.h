#pragma once

#include <jni.h>

#include "hotspot/live/live_fields.h"

namespace heapreel::preload {

enum class Verdict { kHolds, kFails, kCannotTell };

inline Verdict verdict_of(bool holds) {
  return holds ? Verdict::kHolds : Verdict::kFails;
}

// The thread that checks the JVM, and its two views of the heap. A verdict counts only if no object moved meanwhile.
struct Witness {
  // Where a local reference leads.
  Address address_of(jobject local) const { return vm.structs.memory().pointer(Address::of(local)); }

  JNIEnv* env;
  const hotspot::Vm& vm;
  Address thread;
  hotspot::LiveObjects objects{vm};
  hotspot::LiveFields fields{vm, objects};
};

}  // namespace heapreel::preload
