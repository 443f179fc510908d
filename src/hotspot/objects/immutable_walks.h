#pragma once

// List.of, Set.of and Map.of. The order of the last two rests on a number that each run of a JVM draws.

#include "hotspot/objects/element_walk.h"

namespace heapreel::hotspot {

void walk_short_list(ElementWalk& walk, const JdkObject& list);
void walk_short_set(ElementWalk& walk, const JdkObject& set);
void walk_immutable_set(ElementWalk& walk, const JdkObject& set);
void walk_short_map(ElementWalk& walk, const JdkObject& map);
void walk_immutable_map(ElementWalk& walk, const JdkObject& map);

}  // namespace heapreel::hotspot
