#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/leaks.h"
#include "report/text.h"

namespace heapreel::report {

// An array of the suspects, as `leaks --json` prints it:
//   {path, growth_bytes, class, address, epoch, instances, also_held_by: [path], retained_bytes, shared,
//   bytes_per_second,
//    began: {earliest, latest, or_earlier}, samples: [{epoch, time_s, retained_bytes}],
//    classes: [{class, count, bytes}], class_loaders, holders: [{thread, way, frame?}],
//    writers: [{thread, site, frames, stores, epochs}]}
// `site` and `frame` are one frame each, `site` being the program's own.
nlohmann::ordered_json suspects_json(const analysis::Leaks& leaks);

// Text stops after `limit` suspects; JSON has them all.
void print_leaks(const analysis::Leaks& leaks, Style style, size_t limit);

}  // namespace heapreel::report
