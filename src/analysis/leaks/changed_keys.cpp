#include "analysis/leaks/changed_keys.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/leaks/hash_formulas.h"
#include "hotspot/objects/containers.h"
#include "protocol/trace_pattern.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMostEntriesRead = 100'000;
constexpr size_t kKeysTried = 200;
constexpr size_t kMostHashedFields = 6;

struct StoredKey {
  hotspot::Object key;
  uint32_t hash;
};

// As hashCode() gives it. Nothing for an object whose own is not known.
std::optional<uint32_t> hash_code_of(const hotspot::ObjectReader& reader, hotspot::Value value) {
  using hotspot::Type;
  if (value.type == Type::kBoolean) return value.bits != 0 ? 1231 : 1237;
  if (value.type == Type::kLong || value.type == Type::kDouble) return value.bits ^ value.bits >> 32;
  if (!value.is_reference()) return value.integer();
  const auto object = reader.object_at(value.address());
  if (!object) return 0;
  if (const auto boxed = reader.unbox(*object)) return hash_code_of(reader, *boxed);
  if (object->type->kind == hotspot::ClassKind::kEnum) return reader.identity_hash(object->address);
  const auto units = reader.string_units(*object);
  if (!units) return std::nullopt;
  uint32_t hash = 0;
  for (const char16_t unit : *units) hash = hash * 31 + unit;
  return hash;
}

// Names the fields, if a formula shows them.
void explain(const hotspot::ObjectReader& reader, std::span<const StoredKey> stored, HashStorage storage,
             ChangedKeys& found) {
  std::vector<HashedKey> keys;
  keys.reserve(stored.size());
  for (const StoredKey& each : stored) keys.push_back({each.hash});
  std::vector<HashedField> fields;
  std::vector<std::string> names;
  for (const hotspot::FieldInfo* field : stored.front().key.type->instance_fields) {
    std::vector<uint32_t> hashes;
    for (const StoredKey& each : stored) {
      const auto value = reader.read(hotspot::ObjectReader::slot_of(each.key.address, *field));
      if (const auto hash = value ? hash_code_of(reader, *value) : std::nullopt) hashes.push_back(*hash);
    }
    if (hashes.size() < keys.size() || fields.size() == kMostHashedFields) continue;
    for (size_t index = 0; index < keys.size(); ++index) keys[index].fields.push_back(hashes[index]);
    fields.push_back(
        {!field->is_final(), field->type != hotspot::Type::kReference && field->type != hotspot::Type::kBoolean});
    names.push_back(field->name);
  }
  const auto mismatch = find_hash_mismatch(fields, keys, storage);
  if (!mismatch) return;
  for (const size_t field : mismatch->fields) found.fields.push_back(names[field]);
  found.share = static_cast<double>(mismatch->keys) / static_cast<double>(keys.size());
}

}  // namespace

std::optional<ChangedKeys> find_changed_keys(const State& state, Address container) {
  const hotspot::ObjectReader& reader = state.objects();
  const auto object = reader.object_at(container);
  const auto contents = object ? hotspot::Container::of(reader, *object) : std::nullopt;
  if (!contents || contents->kind() == hotspot::Container::Kind::kSequence) return std::nullopt;

  std::vector<StoredKey> stored;
  std::unordered_set<Address> seen;
  HashStorage storage{};
  uint64_t read = 0;
  contents->for_each([&](const hotspot::Element& element) {
    if (element.owner.type == nullptr || element.owner.type->instance_field("hash") == nullptr) return false;
    const auto key = reader.object_field(element.owner, "key");
    if (key && !protocol::is_jdk_class(key->type->name) && (stored.empty() || key->type == stored.front().key.type)) {
      const std::string& node = element.owner.type->name;
      storage = node.find("Concurrent") != std::string::npos  ? HashStorage::kSpreadPositive
                : node.find("Hashtable") != std::string::npos ? HashStorage::kPlain
                                                              : HashStorage::kSpread;
      stored.push_back({*key, static_cast<uint32_t>(reader.integer_field(element.owner, "hash"))});
      seen.insert(key->address);
    }
    return ++read < kMostEntriesRead;
  });
  if (stored.empty()) return std::nullopt;

  // A map finds the very same object unless its hash has changed.
  ChangedKeys found{.class_name = stored.front().key.type->name,
                    .share = 1 - static_cast<double>(seen.size()) / static_cast<double>(stored.size()),
                    .is_certain = seen.size() < stored.size()};
  std::vector<StoredKey> tried;
  const size_t count = std::min(stored.size(), kKeysTried);
  tried.reserve(count);
  for (size_t index = 0; index < count; ++index) tried.push_back(stored[index * stored.size() / count]);
  explain(reader, tried, storage, found);
  return found.is_certain || !found.fields.empty() ? std::optional(found) : std::nullopt;
}

}  // namespace heapreel::analysis
