#pragma once

#include "hotspot/vm/vm.h"

namespace heapreel::preload {

// Gives a JVM that was started without the library the safety that preloading would have given it. Throws Error if that
// cannot be had, which is nearly always known before anything has been changed. It may then be called again. Guarded
// reads must work.
void make_running_jvm_safe(const hotspot::Vm& vm);
// Whether calls have been redirected, which cannot be undone.
bool has_changed_running_jvm();

// Throws Error if a foreign call could hand the heap to a function that was looked up before the redirection.
void check_foreign_calls(const hotspot::Vm& vm);
// For a class that is being prepared, as in "Lshop/Order;". Why recording must stop now, or nothing.
std::string_view hazard_from_class(std::string_view signature);

}  // namespace heapreel::preload
