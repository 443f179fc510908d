#pragma once

#include "base/function_ref.h"
#include "hotspot/code/metadata.h"
#include "hotspot/object_model.h"

namespace heapreel::hotspot {

// The VM's loaded classes, read from metaspace. After construction it is safe in the child.
class ClassReader {
 public:
  // Room for the largest class: describe() needs this much.
  static constexpr size_t kScratchSize = 7 << 19;

  ClassReader(const VmStructs& vm, const Metadata& metadata) : vm_(vm), memory_(vm.memory()), metadata_(metadata) {}

  // Array classes included. A class that is being loaded or unloaded just then may be visited too.
  void for_each(FunctionRef<void(Address klass)> visit) const;

  // The result points into `scratch`.
  format::Class describe(Address klass, std::span<char> scratch) const;
  format::ClassAnchors anchors(Address klass) const;
  Shape shape(Address klass) const { return Shape::of(layout_helper(klass)); }

  // Differs between two classes that had the same address one after the other, unless they look the same.
  uint64_t fingerprint(Address klass) const;

  // For the JDK's own classes: null if the class is not loaded, and 0 if it does not declare the field.
  Address find(format::Bytes name) const;
  uint32_t field_offset(Address klass, format::Bytes name) const;

  Address super_of(Address klass) const { return memory_.pointer(klass + super_); }
  bool is_named(Address klass, format::Bytes name) const {
    return metadata_.symbol_equals(metadata_.class_name(klass), name);
  }
  // The class itself or its superclass of that name; null if there is none.
  Address find_ancestor(Address klass, format::Bytes name) const;

  enum class Scope : uint8_t { kInstance, kStatic };
  struct FieldPlace {
    Address declarer;
    uint32_t offset = 0;
    Type type{};
  };
  // Looks in superclasses too, and passes over the first `hidden` fields of that name.
  std::optional<FieldPlace> find_field(Address klass, format::Bytes name, Scope scope, size_t hidden) const;

 private:
  struct FieldInfo {
    uint32_t name = 0;
    uint32_t signature = 0;
    uint32_t offset = 0;
    uint32_t access_flags = 0;
    bool injected = false;
  };

  int32_t layout_helper(Address klass) const { return memory_.load_or_zero<int32_t>(klass + layout_helper_); }
  void for_each_field(Address klass, FunctionRef<void(const FieldInfo&)> visit) const;
  void read_field_array(Address array, FunctionRef<void(const FieldInfo&)> visit) const;
  void read_field_stream(Address array, FunctionRef<void(const FieldInfo&)> visit) const;
  std::optional<format::Bytes> interfaces(Address klass, std::span<char> room) const;
  bool has_initialiser(Address klass) const;
  Address field_symbol(Address klass, const FieldInfo& field, uint32_t index) const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  const Metadata& metadata_;
  const Release::Classes& private_ = vm_.release().classes;
  Address object_klass_ = vm_.address(
      "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]|"
      "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]");
  Address vm_symbols_ = vm_.address("Symbol::_vm_symbols[0]|vmSymbols::_symbols[0]");
  uint64_t layout_helper_ = vm_.get("Klass::_layout_helper");
  uint64_t super_ = vm_.get("Klass::_super");
  uint64_t subclass_ = vm_.get("Klass::_subklass");
  uint64_t sibling_ = vm_.get("Klass::_next_sibling");
  uint64_t mirror_ = vm_.get("Klass::_java_mirror");
  uint64_t access_flags_ = vm_.get("Klass::_access_flags|InstanceKlass::_access_flags");
  bool arrays_have_flags_ = vm_.find("Klass::_access_flags").has_value();
  uint64_t loader_data_ = vm_.get("Klass::_class_loader_data|InstanceKlass::_class_loader_data");
  uint64_t array_classes_ = vm_.get("InstanceKlass::_array_klasses");
  uint64_t higher_dimension_ = vm_.get("ArrayKlass::_higher_dimension");
  uint64_t element_ = vm_.get("ObjArrayKlass::_element_klass");
  uint64_t fields_ = vm_.get("InstanceKlass::_fieldinfo_stream|InstanceKlass::_fields");
  bool has_field_stream_ = vm_.find("InstanceKlass::_fieldinfo_stream").has_value();
  std::optional<uint64_t> interfaces_ = vm_.find("InstanceKlass::_local_interfaces");
  uint64_t methods_ = vm_.get("InstanceKlass::_methods");
  uint64_t init_state_ = vm_.get("InstanceKlass::_init_state");
  uint64_t initialised_ = vm_.get("InstanceKlass::fully_initialized");
  uint64_t array_data_ = vm_.get("Array<u1>::_data");
  uint64_t pool_cache_ = vm_.get("ConstantPool::_cache");
  std::optional<uint64_t> cache_constants_ = vm_.find("ConstantPoolCache::_resolved_references");
  uint64_t pool_constants_ = vm_.get_or_zero("ConstantPool::_resolved_references");
};

}  // namespace heapreel::hotspot
