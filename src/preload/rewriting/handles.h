#pragma once

// Between JNI's references and the heap's addresses.

#include <jni.h>

#include "hotspot/vm/vm.h"
#include "memory/live_memory.h"

namespace heapreel::preload {

// Where the VM keeps a reference's address. The low bits of a handle tell its kind.
inline std::atomic_ref<uint64_t> slot_of(jobject handle) {
  return std::atomic_ref(*reinterpret_cast<uint64_t*>(reinterpret_cast<uintptr_t>(handle) & ~uintptr_t{3}));
}

// Right only while no object moves.
inline Address address_in(jobject handle) {
  return handle == nullptr ? Address() : Address(slot_of(handle).load(std::memory_order_relaxed));
}

// Returns once no safepoint is under way, as any JNI call does.
inline void outwait_safepoint(JNIEnv* env) {
  env->ExceptionCheck();
}

// The Klass that a java.lang.Class stands for.
inline Address klass_of_mirror(JNIEnv* env, const hotspot::Vm& vm, jclass mirror) {
  for (;;) {
    const uint32_t collections = vm.heap.collections();
    outwait_safepoint(env);
    const Address klass = vm.structs.memory().pointer(address_in(mirror) + vm.layout.mirror_klass_offset);
    if (vm.heap.collections() == collections) return klass;
  }
}

}  // namespace heapreel::preload
