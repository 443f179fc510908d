#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// Or an instance of a subclass.
bool is_thread_local(const hotspot::ObjectReader& reader, const hotspot::Object& object);

// A virtual thread without a name is called by its id, as in "#31".
std::string thread_name(const State& state, Address thread);

// `slot` is the field `value` of `entry`, in the thread's map.
using ThreadValueVisitor =
    FunctionRef<void(Address thread, hotspot::Value value, const hotspot::Object& entry, const hotspot::Slot& slot)>;

// Each thread that has a value for this ThreadLocal. A virtual thread that is not mounted is left out, since only a
// search of the heap would find it.
void for_each_thread_value(const State& state, const hotspot::Object& thread_local_object, ThreadValueVisitor visit);

}  // namespace heapreel::analysis
