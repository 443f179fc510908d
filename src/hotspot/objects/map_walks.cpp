#include "hotspot/objects/map_walks.h"

namespace heapreel::hotspot {
namespace {

// The hashes that mark ConcurrentHashMap's special nodes.
constexpr int64_t kMoved = -1;
constexpr int64_t kTreeBin = -2;
constexpr int kMaxForwardings = 4;

// Null until the map's first entry, in some classes.
JdkObject table_of(ElementWalk& walk, const JdkObject& map, JdkName name = "table") {
  const JdkObject table = map.field(name);
  return walk.expect(!table.address() || table.is_array_of(Type::kReference)) ? table
                                                                              : JdkObject(map.reader(), Address());
}

bool walk_entries(ElementWalk& walk, const JdkObject& first, JdkName link, JdkName value) {
  return walk.follow(first, link,
                     [&](const JdkObject& node) { return walk.give(ElementWalk::entry(node, "key", value)); });
}

bool walk_bin(ElementWalk& walk, const JdkObject& table, uint64_t index, int forwardings) {
  const JdkObject head = table.at(index);
  const int64_t hash = head.integer("hash");
  if (hash >= 0) return walk_entries(walk, head, "next", "val");
  if (hash == kTreeBin) return walk_entries(walk, head.field("first"), "next", "val");
  if (hash != kMoved || !walk.expect(forwardings < kMaxForwardings)) return true;
  const JdkObject larger = table_of(walk, head, "nextTable");
  return walk_bin(walk, larger, index, forwardings + 1) &&
         walk_bin(walk, larger, index + table.length(), forwardings + 1);
}

uint32_t bucket_of(uint32_t hash, const JdkObject& table) {
  return (hash ^ hash >> 16) & (table.length() - 1);
}

Value unmasked(Value value, const std::optional<Value>& stand_in_for_null) {
  return value == stand_in_for_null ? Value{} : value;
}

}  // namespace

void walk_hash_map(ElementWalk& walk, const JdkObject& map) {
  const JdkObject table = table_of(walk, map);
  for (uint32_t index = 0; index < table.length() && walk_entries(walk, table.at(index), "next", "value");) ++index;
}

void walk_hash_bucket(ElementWalk& walk, const JdkObject& map, uint32_t hash) {
  const JdkObject table = table_of(walk, map);
  walk_entries(walk, table.at(bucket_of(hash, table)), "next", "value");
}

void walk_linked_hash_map(ElementWalk& walk, const JdkObject& map) {
  walk_entries(walk, map.field("head"), "after", "value");
}

void walk_concurrent_map(ElementWalk& walk, const JdkObject& map) {
  const JdkObject table = table_of(walk, map);
  for (uint32_t index = 0; index < table.length() && walk_bin(walk, table, index, 0);) ++index;
}

void walk_concurrent_bucket(ElementWalk& walk, const JdkObject& map, uint32_t hash) {
  const JdkObject table = table_of(walk, map);
  walk_bin(walk, table, bucket_of(hash, table), 0);
}

int64_t concurrent_map_size(const JdkObject& map) {
  uint64_t size = map.integer("baseCount");
  const JdkObject cells = map.field("counterCells");
  for (uint32_t index = 0; index < cells.length(); ++index) size += cells.at(index).integer("value");
  return static_cast<int64_t>(size);
}

void walk_hashtable(ElementWalk& walk, const JdkObject& map) {
  const JdkObject table = table_of(walk, map);
  for (uint32_t index = table.length(); index > 0 && walk_entries(walk, table.at(index - 1), "next", "value");) --index;
}

void walk_hashtable_bucket(ElementWalk& walk, const JdkObject& map, uint32_t hash) {
  const JdkObject table = table_of(walk, map);
  if (table.length() > 0) walk_entries(walk, table.at((hash & INT32_MAX) % table.length()), "next", "value");
}

void walk_weak_map(ElementWalk& walk, const JdkObject& map) {
  const JdkObject table = table_of(walk, map);
  const auto null_key = map.static_value("java.util.WeakHashMap", "NULL_KEY");
  const auto visit = [&](const JdkObject& node) {
    Element entry = ElementWalk::entry(node, "referent", "value");
    if (!entry.key.address()) {
      walk.pass_over();
      return true;
    }
    entry.key = unmasked(entry.key, null_key);
    return walk.give(entry);
  };
  for (uint32_t index = table.length(); index > 0 && walk.follow(table.at(index - 1), "next", visit);) --index;
}

void walk_identity_map(ElementWalk& walk, const JdkObject& map) {
  const JdkObject table = table_of(walk, map);
  const auto null_key = map.static_value("java.util.IdentityHashMap", "NULL_KEY");
  for (uint64_t index = 0; index + 1 < table.length(); index += 2) {
    const Value key = table.value_at(index);
    if (!key.address()) continue;
    Element entry = ElementWalk::element(table, table.slot_at(index + 1));
    entry.key = unmasked(key, null_key);
    entry.key_slot = table.slot_at(index);
    if (!walk.give(entry)) return;
  }
}

void walk_enum_map(ElementWalk& walk, const JdkObject& map) {
  const JdkObject keys = table_of(walk, map, "keyUniverse");
  const JdkObject values = table_of(walk, map, "vals");
  const auto null_value = map.static_value("java.util.EnumMap", "NULL");
  walk.expect(keys.length() == values.length());
  for (uint32_t index = 0; index < std::min(keys.length(), values.length()); ++index) {
    Element entry = ElementWalk::element(values, values.slot_at(index));
    if (!entry.value.address()) continue;
    entry.key = keys.value_at(index);
    entry.value = unmasked(entry.value, null_value);
    if (!walk.give(entry)) return;
  }
}

void walk_tree_map(ElementWalk& walk, const JdkObject& map) {
  std::vector<JdkObject> waiting;
  // A node is entered only from the parent that it names, and so only once.
  const auto descend = [&](JdkObject node, Address parent) {
    while (node.address() && walk.expect(node && node.value("parent").address() == parent)) {
      waiting.push_back(node);
      parent = node.address();
      node = node.field("left");
    }
  };
  descend(map.field("root"), {});
  while (!waiting.empty()) {
    const JdkObject node = waiting.back();
    waiting.pop_back();
    if (!walk.give(ElementWalk::entry(node, "key", "value"))) return;
    const JdkObject right = node.field("right");
    if (right.address() && walk.expect(right.address() != node.value("left").address())) descend(right, node.address());
  }
}

void walk_down_tree(ElementWalk& walk, const JdkObject& map, KeyOrder order_of) {
  constexpr int kMaxHeight = 64;
  JdkObject node = map.field("root");
  for (int depth = 0; node && depth < kMaxHeight; ++depth) {
    const std::partial_ordering order = order_of(node.value("key"));
    if (std::is_eq(order)) walk.give(ElementWalk::entry(node, "key", "value"));
    if (!std::is_lt(order) && !std::is_gt(order)) return;
    node = std::is_lt(order) ? node.field("right") : node.field("left");
  }
}

void walk_skip_list(ElementWalk& walk, const JdkObject& map) {
  const JdkObject header = map.field("head").field("node");
  const JdkName value = header.slot("val") ? JdkName("val") : JdkName("value");
  walk.follow(header, "next", [&](const JdkObject& node) {
    // The header and the markers of deletions have no key, and a deleted entry has no value.
    const Element entry = ElementWalk::entry(node, "key", value);
    return !entry.key.address() || !entry.value.address() || walk.give(entry);
  });
}

void walk_singleton_map(ElementWalk& walk, const JdkObject& map) {
  walk.give(ElementWalk::entry(map, "k", "v"));
}

}  // namespace heapreel::hotspot
