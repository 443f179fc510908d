#pragma once

// How the JDK's lists, queues and sets keep their elements. Each walk goes in the order of its class's iterator.

#include "hotspot/objects/element_walk.h"

namespace heapreel::hotspot {

void walk_array_deque(ElementWalk& walk, const JdkObject& deque);
void walk_array_blocking_queue(ElementWalk& walk, const JdkObject& queue);
void walk_linked_list(ElementWalk& walk, const JdkObject& list);
void walk_linked_blocking_queue(ElementWalk& walk, const JdkObject& queue);
void walk_concurrent_queue(ElementWalk& walk, const JdkObject& queue);
void walk_concurrent_deque(ElementWalk& walk, const JdkObject& deque);
void walk_transfer_queue(ElementWalk& walk, const JdkObject& queue);
void walk_nothing(ElementWalk& walk, const JdkObject& empty);
void walk_singleton(ElementWalk& walk, const JdkObject& singleton);
void walk_copies(ElementWalk& walk, const JdkObject& list);
void walk_enum_set(ElementWalk& walk, const JdkObject& set);

int64_t array_deque_size(const JdkObject& deque);

}  // namespace heapreel::hotspot
