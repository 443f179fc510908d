#include "hotspot/objects/jdk_object.h"

namespace heapreel::hotspot {

JdkObject::JdkObject(const ObjectReader& reader, Address address)
    : reader_(&reader), object_((address ? reader.object_at(address) : std::nullopt).value_or(Object{address})) {}

std::optional<Slot> JdkObject::slot(JdkName name) const {
  if (!*this || name.text == nullptr) return std::nullopt;
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  const uint64_t key = reinterpret_cast<uintptr_t>(object_.type) * 31 + reinterpret_cast<uintptr_t>(name.text);
  JdkMemo::Field& memo = reader_->jdk_memo().fields[key * kOddMultiplier >> 56];
  if (memo.type != object_.type || memo.name != name.text) {
    memo = {object_.type, name.text};
    for (const FieldInfo* each : object_.type->instance_fields) {
      if (each->name == name.text && each->declarer->name.starts_with("java.")) memo.found = each;
    }
  }
  return memo.found != nullptr ? std::optional(ObjectReader::slot_of(address(), *memo.found)) : std::nullopt;
}

std::optional<Slot> JdkObject::slot_at(uint64_t index) const {
  return index < length() ? std::optional(reader_->element(object_, index)) : std::nullopt;
}

std::optional<Value> JdkObject::static_value(JdkName class_name, JdkName name) const {
  const auto [memo, is_new] = reader_->jdk_memo().statics.try_emplace({class_name.text, name.text});
  if (!is_new) return memo->second;
  for (const ClassTable::Entry* entry : reader_->classes().named(class_name.text)) {
    const FieldInfo* found = entry->info->static_field(name.text);
    if (found != nullptr && entry->mirror) memo->second = reader_->read(ObjectReader::slot_of(entry->mirror, *found));
  }
  return memo->second;
}

}  // namespace heapreel::hotspot
