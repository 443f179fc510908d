#pragma once

#include "analysis/pollution/content_comparer.h"

namespace heapreel::analysis {

// Adds the system properties, the default locale and time zone, the standard streams and the like.
void add_jdk_settings(const State& before, const State& after, ContentComparer& comparer);

// Whether it is a property that the JDK sets for itself on first need.
bool is_lazy_property(const State& before, const State& after, const Leftover& found);

}  // namespace heapreel::analysis
