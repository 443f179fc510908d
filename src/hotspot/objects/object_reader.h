#pragma once

#include <array>

#include "format/read/recording.h"
#include "hotspot/objects/class_table.h"
#include "hotspot/objects/jdk_memo.h"
#include "hotspot/release.h"

namespace heapreel::hotspot {

// An object whose header names a loaded class and which fits in its space. It may still be dead.
struct Object {
  Address address;
  const ClassInfo* type = nullptr;
  uint64_t size = 0;
  uint32_t length = 0;  // Of an array.

  AddressRange range() const { return {address, address + size}; }
};

// A field, an array element, or a word of a stack chunk's stack.
struct Slot {
  Address address;
  Type type{};
  const FieldInfo* field = nullptr;  // Null for elements and stack words.
  uint32_t index = 0;
};

// A non-null reference.
struct Reference {
  Slot slot;
  Address target;  // Unchecked: in a dead or corrupt object it may dangle.
  Strength strength = Strength::kStrong;
  bool conservative = false;  // A stack chunk's word that only looks like a reference.
};

// Decodes the objects of one state. Whatever is missing or makes no sense gives nothing, so any bytes are safe to read.
class ObjectReader {
 public:
  // Borrows all but the layout.
  ObjectReader(const memory::Memory& memory, const format::ObjectLayout& layout, const format::HeapLayout& heap,
               const ClassTable& classes);

  const memory::Memory& memory() const { return memory_; }
  const format::ObjectLayout& layout() const { return model_.layout(); }
  const ObjectModel& model() const { return model_; }
  const format::HeapLayout& heap() const { return heap_; }
  const ClassTable& classes() const { return classes_; }
  JdkMemo& jdk_memo() const { return jdk_memo_; }

  // Null outside the used part of the heap.
  const format::Space* space_of(Address address) const;
  // In a space, and neither in a gap nor left out.
  bool is_used(Address address) const;

  // As ClassTable::find, but quicker for the few classes that most objects have.
  const ClassTable::Entry* class_at(Address klass) const;

  // This cannot tell an object's start from other bytes that look like a header.
  std::optional<Object> object_at(Address address) const;
  // 0 if the object has none yet, and nothing while a lock has displaced its header.
  std::optional<uint32_t> identity_hash(Address object) const;
  // The class that a java.lang.Class stands for. Null for other objects, primitive types and unloaded classes.
  const ClassTable::Entry* mirrored_class(const Object& mirror) const;

  uint32_t size_of(Type type) const { return model_.size_of(type); }
  // Where fields can start: the mark word and the class pointer come before.
  uint32_t header_size() const { return model_.header_size(); }
  // From the bytes of a slot, zero-extended.
  Value decode(Type type, uint64_t raw) const { return model_.decode(type, raw); }

  // For a static field the owner is its declarer's mirror.
  static Slot slot_of(Address owner, const FieldInfo& field) { return {owner + field.offset, field.type, &field}; }
  Slot element(const Object& array, uint32_t index) const;
  // The field or element that covers a byte. Nothing for the header and for padding.
  std::optional<Slot> slot_at(const Object& object, Address inside) const;
  std::optional<Value> read(const Slot& slot) const { return model_.read(memory_, slot.address, slot.type); }

  // Instance fields by name. The last two give null and 0 if there is no such field.
  std::optional<Value> field(const Object& object, std::string_view name) const;
  std::optional<Object> object_field(const Object& object, std::string_view name) const;
  int64_t integer_field(const Object& object, std::string_view name) const;
  // Of the class with this mirror. Null for the boot loader.
  std::optional<Object> loader_of(Address mirror) const;

  // Every instance field or element, and a mirror's static fields. Injected fields are included.
  void for_each_slot(const Object& object, FunctionRef<void(const Slot&)> visit) const;
  // The references in those slots and in a stack chunk's stack.
  void for_each_reference(const Object& object, FunctionRef<void(const Reference&)> visit) const;

  // A String's first `max_length` UTF-16 units. Nothing for other objects and for half-built strings.
  std::optional<std::u16string> string_units(const Object& string, size_t max_length = SIZE_MAX) const;
  // The same as UTF-8.
  std::optional<std::string> text(const Object& string, size_t max_length = SIZE_MAX) const;
  // Nothing if bytes are missing.
  std::optional<std::u16string> units_of(const Text& text, size_t max_length) const;
  // What an Integer or another box holds.
  std::optional<Value> unbox(const Object& box) const;
  // The String that names an enum constant.
  std::optional<Object> enum_name(const Object& constant) const;

 private:
  void visit_fields(const Object& object, std::span<const FieldInfo* const> fields,
                    FunctionRef<void(const Reference&)> visit) const;
  void visit_elements(const Object& array, FunctionRef<void(const Reference&)> visit) const;
  void visit_stack(const Object& chunk, FunctionRef<void(const Reference&)> visit) const;

  const memory::Memory& memory_;
  ObjectModel model_;
  const format::HeapLayout& heap_;
  const ClassTable& classes_;
  uint32_t chunk_has_bitmap_ = Release::of(layout().jdk_major).objects.chunk_has_bitmap;
  mutable const format::Space* recent_space_ = nullptr;
  mutable std::array<std::pair<Address, const ClassTable::Entry*>, 256> recent_classes_{};
  mutable JdkMemo jdk_memo_;
};

}  // namespace heapreel::hotspot
