#pragma once

#include "format/watch_records.h"
#include "hotspot/live/live_objects.h"
#include "hotspot/value.h"

namespace heapreel::hotspot {

// Fields and elements of the running VM's objects, found by name. Safe in the handler, while no object moves.
class LiveFields {
 public:
  // One field, or `count` elements in a row.
  struct Slots {
    Address owner;
    Address first;
    Type type{};
    uint32_t size = 0;  // Of each.
    uint32_t count = 1;
    Address declarer;  // The class, for a field.

    AddressRange range() const { return {first, first + uint64_t{size} * count}; }
    AddressRange at(uint32_t index) const {
      return {first + uint64_t{size} * index, first + uint64_t{size} * (index + 1)};
    }
    bool operator==(const Slots&) const = default;
  };

  // Holds what describe() returns.
  struct Scratch {
    std::array<char, 512> class_name;
    std::array<char16_t, 256> text;
  };

  LiveFields(const Vm& vm, const LiveObjects& objects) : vm_(vm), objects_(objects) {}

  // `hidden` is how many fields of that name to pass over, on the way up from the object's class.
  std::optional<Slots> field(Address object, format::Bytes name, size_t hidden = 0) const;
  // A field that `class_name` or a superclass declares. Nothing unless the object is an instance of that class.
  std::optional<Slots> field_of(format::Bytes class_name, Address object, format::Bytes name) const;
  std::optional<Slots> static_field(Address klass, format::Bytes name) const;
  // Nothing for an object that is no array.
  std::optional<Slots> elements(Address array) const;

  // From the bytes of a slot, zero-extended.
  Value decode(Type type, uint64_t raw) const { return vm_.model.decode(type, raw); }
  // Of the first slot. Null if there is none.
  Value read(const std::optional<Slots>& slots) const;

  format::WatchedValue describe(Value value, Scratch& scratch) const;
  // Whether the object is a String of just these units.
  bool has_text(Address object, std::u16string_view text) const;
  Address enum_name(Address object) const { return read(field_of("java/lang/Enum", object, "name")).address(); }
  std::optional<Value> unbox(Address object) const;

 private:
  Slots slots(Address owner, uint64_t offset, Type type, Address declarer = {}) const;
  std::optional<Slots> instance_field(Address klass, Address object, format::Bytes name, size_t hidden) const;

  const Vm& vm_;
  const LiveObjects& objects_;
};

}  // namespace heapreel::hotspot
