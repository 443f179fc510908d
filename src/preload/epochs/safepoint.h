#pragma once

#include <jvmti.h>

#include "hotspot/live/live_objects.h"

namespace heapreel::preload {

// Runs our code on the VM thread, inside a safepoint. JVMTI has no call for that, but FollowReferences reports roots
// from there, and can be aborted before it follows any. Both calls need an attached thread, and throw Error.
class Safepoint {
 public:
  Safepoint(jvmtiEnv* jvmti, const hotspot::Vm& vm, const hotspot::LiveObjects& objects)
      : jvmti_(jvmti), vm_(vm), objects_(objects) {}

  // Cheap, and leaves compiled frames alone.
  void run(JNIEnv* env, FunctionRef<void()> action) const;

  // Gives the action the VM's own list of roots, as Root records. Takes time in proportion to the threads' stacks.
  // The list is whole or absent: it cannot be had from a VM that keeps its addresses elsewhere.
  void run_with_roots(FunctionRef<void(std::optional<format::Bytes> roots)> action) const;

 private:
  jvmtiEnv* jvmti_;
  const hotspot::Vm& vm_;
  const hotspot::LiveObjects& objects_;
};

// Throws Error, naming `call`, unless the result is success.
void check_jvmti(jvmtiError result, const char* call);

}  // namespace heapreel::preload
