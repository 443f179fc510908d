#include "hotspot/objects/list_walks.h"

namespace heapreel::hotspot {
namespace {

// `size` elements from `first` on, around the array's end. None of them may be null.
void walk_ring(ElementWalk& walk, const JdkObject& array, int64_t first, int64_t size) {
  const int64_t length = array.length();
  if (!walk.expect(first >= 0 && first < length && size >= 0)) return;
  const auto total = static_cast<uint64_t>(std::min(size, length));
  for (uint64_t index = walk.jump(total); index < total; ++index) {
    const Element element = ElementWalk::element(array, array.slot_at((first + index) % length));
    walk.expect(element.is_missing || element.value.address());
    if (!walk.give(element)) return;
  }
}

void walk_items(ElementWalk& walk, const JdkObject& first) {
  walk.follow(first, "next",
              [&](const JdkObject& node) { return walk.give(ElementWalk::element(node, node.slot("item"))); });
}

// A lock-free queue keeps nodes whose items are gone.
void walk_remaining_items(ElementWalk& walk, const JdkObject& first) {
  walk.follow(first, "next", [&](const JdkObject& node) {
    const Element element = ElementWalk::element(node, node.slot("item"));
    return (!element.is_missing && !element.value.address()) || walk.give(element);
  });
}

}  // namespace

int64_t array_deque_size(const JdkObject& deque) {
  const int64_t distance =
      static_cast<int32_t>(deque.integer("tail")) - int64_t{static_cast<int32_t>(deque.integer("head"))};
  return distance < 0 ? distance + deque.field("elements").length() : distance;
}

void walk_array_deque(ElementWalk& walk, const JdkObject& deque) {
  const JdkObject array = deque.field("elements");
  // A deque that has just filled up looks empty until it has grown, but for this.
  const int64_t tail = deque.integer("tail");
  walk.expect(tail >= 0 && tail < array.length() && !array.value_at(tail).address());
  walk_ring(walk, array, deque.integer("head"), array_deque_size(deque));
}

void walk_array_blocking_queue(ElementWalk& walk, const JdkObject& queue) {
  const JdkObject array = queue.field("items");
  const int64_t first = queue.integer("takeIndex");
  const int64_t size = queue.integer("count");
  const uint64_t end = static_cast<uint64_t>(first) + static_cast<uint64_t>(size);
  walk.expect(array.length() > 0 && end % array.length() == static_cast<uint64_t>(queue.integer("putIndex")));
  walk_ring(walk, array, first, size);
}

void walk_linked_list(ElementWalk& walk, const JdkObject& list) {
  walk_items(walk, list.field("first"));
}

void walk_linked_blocking_queue(ElementWalk& walk, const JdkObject& queue) {
  const JdkObject head = queue.field("head");
  // Taking an element links the old head to itself.
  if (walk.expect(head && head.value("next").address() != head.address())) walk_items(walk, head.field("next"));
}

void walk_concurrent_queue(ElementWalk& walk, const JdkObject& queue) {
  walk_remaining_items(walk, queue.field("head"));
}

void walk_concurrent_deque(ElementWalk& walk, const JdkObject& deque) {
  // The head may lag behind the first node.
  JdkObject first = deque.field("head");
  walk.follow(deque.field("head"), "prev", [&](const JdkObject& node) {
    first = node;
    return true;
  });
  walk_remaining_items(walk, first);
}

void walk_transfer_queue(ElementWalk& walk, const JdkObject& queue) {
  walk.follow(queue.field("head"), "next", [&](const JdkObject& node) {
    // Waiting consumers have nodes too, and a node that was matched or cancelled may hold itself.
    const Element element = ElementWalk::element(node, node.slot("item"));
    const Address item = element.value.address();
    return node.integer("isData") == 0 || !item || item == node.address() || walk.give(element);
  });
}

void walk_nothing(ElementWalk& /*walk*/, const JdkObject& /*empty*/) {}

void walk_singleton(ElementWalk& walk, const JdkObject& singleton) {
  walk.give(ElementWalk::element(singleton, singleton.slot("element")));
}

void walk_copies(ElementWalk& walk, const JdkObject& list) {
  const Element element = ElementWalk::element(list, list.slot("element"));
  const uint64_t total = std::clamp<int64_t>(list.integer("n"), 0, INT32_MAX);
  if (!walk.expect(element.slot.has_value())) return;
  for (uint64_t index = walk.jump(total); index < total && walk.give(element);) ++index;
}

void walk_enum_set(ElementWalk& walk, const JdkObject& set) {
  const JdkObject constants = set.field("universe");
  const JdkObject words = set.field("elements");
  const bool is_one_word = !set.value("elements").is_reference();
  walk.expect(constants && (is_one_word || words));
  for (uint64_t word = 0; word < (is_one_word ? 1 : words.length()); ++word) {
    for (uint64_t bits = (is_one_word ? set.value("elements") : words.value_at(word)).bits; bits != 0;
         bits &= bits - 1) {
      const uint64_t ordinal = word * 64 + std::countr_zero(bits);
      if (!walk.expect(ordinal < constants.length()) || !walk.give({.value = constants.value_at(ordinal)})) return;
    }
  }
}

}  // namespace heapreel::hotspot
