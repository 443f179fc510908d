#pragma once

#include "analysis/objects/value_view.h"
#include "report/json.h"

namespace heapreel::report {

// {type, value}, and for an object its address. docs/reference/values.md gives the forms of `value`.
Json to_json(const analysis::ValueView& view);

}  // namespace heapreel::report
