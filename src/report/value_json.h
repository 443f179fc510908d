#pragma once

#include "analysis/objects/value_view.h"
#include "analysis/writes/first_touch_attributor.h"
#include "report/json.h"

namespace heapreel::report {

// {type, value}, and for an object its address. docs/reference/states-and-paths.md gives the forms of `value`.
Json to_json(const analysis::ValueView& view);

// Adds certainty, writer, lead and reason.
void add_attribution(Json& item, const analysis::Attribution& attribution);

}  // namespace heapreel::report
