#pragma once

// How the JDK's maps keep their entries. Each walk goes in the order of its class's iterator.

#include "hotspot/objects/element_walk.h"

namespace heapreel::hotspot {

void walk_hash_map(ElementWalk& walk, const JdkObject& map);
void walk_linked_hash_map(ElementWalk& walk, const JdkObject& map);
void walk_concurrent_map(ElementWalk& walk, const JdkObject& map);
void walk_hashtable(ElementWalk& walk, const JdkObject& map);
void walk_weak_map(ElementWalk& walk, const JdkObject& map);
void walk_identity_map(ElementWalk& walk, const JdkObject& map);
void walk_enum_map(ElementWalk& walk, const JdkObject& map);
void walk_tree_map(ElementWalk& walk, const JdkObject& map);
void walk_skip_list(ElementWalk& walk, const JdkObject& map);
void walk_singleton_map(ElementWalk& walk, const JdkObject& map);

// The one bucket for a key's hashCode().
void walk_hash_bucket(ElementWalk& walk, const JdkObject& map, uint32_t hash);
void walk_concurrent_bucket(ElementWalk& walk, const JdkObject& map, uint32_t hash);
void walk_hashtable_bucket(ElementWalk& walk, const JdkObject& map, uint32_t hash);

// The entry that a search by this order ends at, if any.
void walk_down_tree(ElementWalk& walk, const JdkObject& map, KeyOrder order_of);

int64_t concurrent_map_size(const JdkObject& map);

}  // namespace heapreel::hotspot
