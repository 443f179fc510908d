#include "analysis/identity/match_keys.h"

#include "analysis/state/reachability.h"
#include "base/hash.h"

namespace heapreel::analysis {
namespace {

using hotspot::Object;
using hotspot::ObjectReader;

uint64_t mix(uint64_t seed, uint64_t value) {
  const uint64_t product = (std::rotl(seed, 23) ^ value) * 0x9e3779b97f4a7c15;
  return product ^ product >> 31;
}

// Strings and boxes by what they hold; 0 for other objects.
uint64_t hash_of_value_object(const ObjectReader& reader, const Object& object) {
  constexpr size_t kMaxLength = 4096;
  if (const auto units = reader.string_units(object, kMaxLength)) {
    return heapreel::hash(format::as_bytes(std::span(*units)));
  }
  const auto boxed = reader.unbox(object);
  return boxed ? mix(1, boxed->bits) : 0;
}

void keep_unique(Keyed& keyed) {
  std::sort(keyed.begin(), keyed.end());
  keyed.erase(std::unique(keyed.begin(), keyed.end()), keyed.end());
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < keyed.size(); first = end) {
    while (end < keyed.size() && keyed[end].first == keyed[first].first) ++end;
    if (end == first + 1) keyed[kept++] = keyed[first];
  }
  keyed.resize(kept);
}

uint64_t key_of_thread(const ObjectReader& reader, const Object& thread, ThreadKey key) {
  if (key == ThreadKey::kId) return reader.integer_field(thread, "tid");
  const auto name = reader.object_field(thread, "name");
  return name ? hash_of_value_object(reader, *name) : 0;
}

}  // namespace

std::vector<AddressPair> join(Keyed before, Keyed after) {
  keep_unique(before);
  keep_unique(after);
  std::vector<AddressPair> pairs;
  auto other = after.begin();
  for (const auto& [key, address] : before) {
    while (other != after.end() && other->first < key) ++other;
    if (other != after.end() && other->first == key) pairs.emplace_back(address, other->second);
  }
  return pairs;
}

Content content_of(const ObjectReader& reader, const Object& object, FunctionRef<bool(Address)> may_be_value) {
  const uint64_t fixed = mix(heapreel::hash(object.type->name), object.length + hash_of_value_object(reader, object));
  Content content{fixed, fixed};
  if (object.type->kind == hotspot::ClassKind::kString) return content;
  const auto add = [&](const hotspot::Slot& slot) {
    hotspot::Value value = reader.read(slot).value_or(hotspot::Value{});
    if (value.is_reference()) {
      const auto target = may_be_value(value.address()) ? reader.object_at(value.address()) : std::nullopt;
      value.bits = target ? hash_of_value_object(reader, *target) : 0;
    }
    content.whole = mix(content.whole, value.bits);
    if (slot.field != nullptr && slot.field->is_final()) content.fixed = mix(content.fixed, value.bits);
  };
  constexpr uint32_t kMaxElements = 16;
  for (uint32_t index = 0; index < std::min(object.length, kMaxElements); ++index) add(reader.element(object, index));
  for (const hotspot::FieldInfo* field : object.type->instance_fields) {
    // A loader's nameAndId spells out its identity hash.
    const bool is_hash = object.type->kind == hotspot::ClassKind::kLoader && field->name == "nameAndId";
    if (!field->injected && !is_hash) add(ObjectReader::slot_of(object.address, *field));
  }
  return content;
}

Address identity_key_of(const ObjectReader& reader, const Object& entry) {
  const auto key = entry.type->name.starts_with("java.util.") ? reader.object_field(entry, "key") : std::nullopt;
  const uint32_t hash = key ? reader.identity_hash(key->address).value_or(0) : 0;
  const int64_t kept = hash != 0 ? reader.integer_field(entry, "hash") : 0;
  // Hashtable keeps it as it is, and the other maps fold its halves.
  return key && hash != 0 && (kept == hash || kept == (hash ^ hash >> 16)) ? key->address : Address();
}

uint64_t class_key(const hotspot::ClassInfo& type, uint64_t detail) {
  return heapreel::hash(type.name, detail);
}

Keyed objects_by_identity_hash(const State& state) {
  Keyed keyed;
  reachable_objects(state).for_each([&](Address address) {
    const uint32_t hash = state.objects().identity_hash(address).value_or(0);
    if (const auto object = hash != 0 ? state.objects().object_at(address) : std::nullopt) {
      keyed.emplace_back(class_key(*object->type, hash), address);
    }
  });
  return keyed;
}

Keyed threads_by(const State& state, ThreadKey key) {
  Keyed keyed;
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& thread) {
    if (const auto object = state.objects().object_at(thread.object)) {
      keyed.emplace_back(key_of_thread(state.objects(), *object, key), thread.object);
    }
  });
  return keyed;
}

Keyed locals_by_place(const State& state, ThreadKey key) {
  std::unordered_map<Address, uint64_t> frame_counts;
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& thread) {
    frame_counts[thread.object] = thread.frames.size() / sizeof(uint64_t);
  });
  Keyed keyed;
  format::for_each<format::Root>(state.root_records(), [&](const format::Root& root) {
    const auto thread = state.objects().object_at(root.thread);
    if (!thread || root.depth < 0 || root.slot < 0) return;
    const uint64_t frame = mix(key_of_thread(state.objects(), *thread, key), frame_counts[root.thread] - root.depth);
    keyed.emplace_back(mix(frame, root.slot), root.object);
  });
  return keyed;
}

}  // namespace heapreel::analysis
