#pragma once

#include <jni.h>

#include <memory>

#include "hotspot/vm/vm.h"

namespace heapreel::preload {

// Throws Error, as does the next.
hotspot::SymbolLookup symbols_of(JavaVM* java);

// Takes first place for faults, which guarded reads need, and changes nothing else.
std::unique_ptr<const hotspot::Vm> examine_vm(JavaVM* java);

// A store's line is proved from two things that the compilers keep only on request: the position of each instruction,
// and the list of inlined methods. Runs `meanwhile`, in which the compilations that are under way can end.
void have_compilers_keep_notes(const hotspot::Vm& vm, FunctionRef<void()> meanwhile);

// Empty on failure.
std::string java_version(JNIEnv* env);

}  // namespace heapreel::preload
