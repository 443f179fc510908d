#pragma once

// An expression is a path. In a frame it may also start as in the source: at a local, or at a field of `this` or of the
// frame's class. Every function may throw Error.

#include "dap/scopes.h"

namespace heapreel::dap {

struct Evaluated {
  Variable variable;
  bool is_of_other_time = false;  // The stop is at a store, and only the state has the value.
};

Evaluated evaluate_at(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression);

DataId data_id_of_expression(const Stop& stop, const std::optional<FramePlace>& place, const std::string& expression);

}  // namespace heapreel::dap
