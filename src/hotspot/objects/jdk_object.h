#pragma once

#include "hotspot/objects/object_reader.h"

namespace heapreel::hotspot {

// A string literal, whose address can therefore stand for it.
struct JdkName {
  constexpr JdkName() = default;
  consteval JdkName(const char* literal) : text(literal) {}

  const char* text = nullptr;
};

// An object seen through the fields that the JDK declares, whatever a subclass calls its own. One that is null, or no
// object, has no fields; and a field that is absent or unreadable gives null or 0.
class JdkObject {
 public:
  JdkObject(const ObjectReader& reader, const Object& object) : reader_(&reader), object_(object) {}
  JdkObject(const ObjectReader& reader, Address address);

  explicit operator bool() const { return object_.type != nullptr; }
  const ObjectReader& reader() const { return *reader_; }
  const Object& object() const { return object_; }
  Address address() const { return object_.address; }

  std::optional<Slot> slot(JdkName name) const;
  Value value(JdkName name) const { return read(slot(name)); }
  int64_t integer(JdkName name) const { return value(name).integer(); }
  JdkObject field(JdkName name) const { return referent(value(name)); }

  bool is_array_of(Type type) const { return *this && object_.type->is_array() && object_.type->element_type == type; }
  uint32_t length() const { return object_.length; }
  std::optional<Slot> slot_at(uint64_t index) const;
  Value value_at(uint64_t index) const { return read(slot_at(index)); }
  JdkObject at(uint64_t index) const { return referent(value_at(index)); }

  // Nothing if the class is not loaded, or has no such field in this release.
  std::optional<Value> static_value(JdkName class_name, JdkName name) const;

 private:
  Value read(const std::optional<Slot>& place) const {
    return place ? reader_->read(*place).value_or(Value{}) : Value{};
  }
  JdkObject referent(Value held) const { return {*reader_, held.is_reference() ? held.address() : Address()}; }

  const ObjectReader* reader_;
  Object object_;
};

}  // namespace heapreel::hotspot
