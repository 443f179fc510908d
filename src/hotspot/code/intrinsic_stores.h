#pragma once

#include <optional>

#include "format/compilation_records.h"

namespace heapreel::hotspot {

// How a method of this name and descriptor writes to the heap, if the JIT has code of its own for it. Only the site's
// kind and type are set. Safe in the handler.
std::optional<format::Site> intrinsic_store(std::string_view name, std::string_view signature);

}  // namespace heapreel::hotspot
