#pragma once

// The values that a data breakpoint can be on. An id is a path, after "@EPOCH " if that starts at an address.

#include "dap/stop.h"

namespace heapreel::dap {

struct DataId {
  std::string id;
  std::string description;  // Printable.
};

// As in ".total", ".super.total" or "[3]".
std::string step_to(const hotspot::Object& owner, const hotspot::Slot& slot);

// For a slot of an object of the state. `way` is a path to it from its container's address, or empty.
DataId data_id_of_slot(const State& state, Address owner, Address slot, const std::string& way);
// For a path from a class or an address, or a field of every instance. Throws Error if no state has such a value.
DataId data_id_of_path(const State& state, const std::string& text);

// What a breakpoint looks for. The condition may be empty, or lack its left side. Throws Error.
analysis::ChangeQuery query_of(const State& current, const std::string& id, const std::string& condition);

}  // namespace heapreel::dap
