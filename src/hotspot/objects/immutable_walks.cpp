#include "hotspot/objects/immutable_walks.h"

namespace heapreel::hotspot {
namespace {

constexpr JdkName kImmutables = "java.util.ImmutableCollections";

bool goes_upward(const JdkObject& any) {
  if (const auto reverse = any.static_value(kImmutables, "REVERSE")) return reverse->bits != 0;
  return any.static_value(kImmutables, "SALT").value_or(Value{}).integer() >= 0;
}

// The place that an iterator visits last.
uint64_t last_place(const JdkObject& any, int64_t places) {
  if (const auto salt = any.static_value(kImmutables, "SALT32L")) return (salt->bits & UINT32_MAX) * places >> 32;
  return (any.static_value(kImmutables, "SALT").value_or(Value{}).integer() % places + places) % places;
}

void walk_one_or_two(ElementWalk& walk, const JdkObject& owner, bool second_first) {
  Element first = ElementWalk::element(owner, owner.slot("e0"));
  Element second = ElementWalk::element(owner, owner.slot("e1"));
  const bool has_second = second.value.address() && second.value != owner.static_value(kImmutables, "EMPTY");
  walk.expect(static_cast<bool>(first.value.address()));
  if (has_second && second_first) std::swap(first, second);
  if (walk.give(first) && has_second) walk.give(second);
}

// Each place has `width` slots: an element, or a key and its value.
void walk_salted_table(ElementWalk& walk, const JdkObject& table, uint32_t width) {
  const uint32_t places = table.length() / width;
  if (!walk.expect(static_cast<bool>(table)) || places == 0) return;
  const uint64_t step = goes_upward(table) ? 1 : places - 1;
  uint64_t place = last_place(table, places);
  for (uint32_t tried = 0; tried < places; ++tried) {
    place = (place + step) % places;
    const Value key = table.value_at(place * width);
    if (!key.address()) continue;
    Element element = ElementWalk::element(table, table.slot_at(place * width + width - 1));
    if (width == 2) {
      element.key = key;
      element.key_slot = table.slot_at(place * width);
    }
    if (!walk.give(element)) return;
  }
}

}  // namespace

void walk_short_list(ElementWalk& walk, const JdkObject& list) {
  walk_one_or_two(walk, list, false);
}

void walk_short_set(ElementWalk& walk, const JdkObject& set) {
  walk_one_or_two(walk, set, goes_upward(set));
}

void walk_immutable_set(ElementWalk& walk, const JdkObject& set) {
  walk_salted_table(walk, set.field("elements"), 1);
}

void walk_short_map(ElementWalk& walk, const JdkObject& map) {
  walk.give(ElementWalk::entry(map, "k0", "v0"));
}

void walk_immutable_map(ElementWalk& walk, const JdkObject& map) {
  walk_salted_table(walk, map.field("table"), 2);
}

}  // namespace heapreel::hotspot
