#pragma once

#include "base/function_ref.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// What native code holds, read from the VM's handle tables where no running VM can list it. A slot that is free may
// give any value, so the caller checks that each is in the heap.
void for_each_jni_global(const VmStructs& vm, FunctionRef<void(Address object)> visit);
void for_each_jni_local(const VmStructs& vm, Address thread, FunctionRef<void(Address object)> visit);

}  // namespace heapreel::hotspot
