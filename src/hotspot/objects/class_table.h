#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "base/function_ref.h"
#include "format/records.h"
#include "hotspot/object_model.h"

namespace heapreel::hotspot {

struct ClassInfo;

struct FieldInfo {
  std::string name;
  std::string signature;
  Type type{};
  uint32_t offset = 0;  // A static field's is from the start of its class's mirror.
  uint32_t access_flags = 0;
  bool injected = false;  // Added by the VM and invisible to Java.
  const ClassInfo* declarer = nullptr;

  bool is_static() const { return (access_flags & 0x8) != 0; }
  bool is_final() const { return (access_flags & 0x10) != 0; }
  bool is_volatile() const { return (access_flags & 0x40) != 0; }
};

// Classes whose instances the VM or the reader treats specially.
enum class ClassKind : uint8_t { kPlain, kArray, kMirror, kStackChunk, kString, kBox, kEnum, kLoader, kReference };

// How firmly one object holds another, firmest first. Only a java.lang.ref.Reference holds less than strongly.
enum class Strength : uint8_t {
  kStrong,
  kSoft,  // Survives an ordinary collection: soft and finalizer references.
  kWeak,  // Weak and phantom references.
};

// Immutable, and shared by the tables of all states in which the class is loaded.
struct ClassInfo {
  Address klass;
  std::string vm_name;  // "java/lang/String", "[I".
  std::string name;     // "java.lang.String", "int[]".
  std::shared_ptr<const ClassInfo> super;
  uint32_t access_flags = 0;
  Address loader_data;
  Address element_klass;
  bool lacks_initialiser = false;  // As in format::Class.
  ClassKind kind = ClassKind::kPlain;
  Strength referent_strength = Strength::kStrong;

  uint32_t base_size = 0;  // An instance's size, or where an array's elements start. 0 if it can have no instances.
  Type element_type{};

  std::vector<FieldInfo> declared_fields;          // Static ones too.
  std::vector<const FieldInfo*> instance_fields;   // Inherited ones first, then in order of declaration.
  std::vector<const FieldInfo*> static_fields;     // Its own only.
  std::vector<const FieldInfo*> reference_fields;  // Those of instance_fields that hold references.

  bool is_array() const { return kind == ClassKind::kArray; }
  Shape shape() const {
    const Shape::Kind sizing = kind == ClassKind::kArray        ? Shape::Kind::kArray
                               : kind == ClassKind::kMirror     ? Shape::Kind::kMirror
                               : kind == ClassKind::kStackChunk ? Shape::Kind::kStackChunk
                                                                : Shape::Kind::kInstance;
    return {sizing, element_type, base_size};
  }
  // Whether this class or a superclass has that display name.
  bool extends(std::string_view class_name) const;
  // A subclass's field hides its superclass's. Null if there is none.
  const FieldInfo* instance_field(std::string_view field_name) const;
  // Looks in superclasses too.
  const FieldInfo* static_field(std::string_view field_name) const;
};

// The loaded classes at one state. A copy shares the ClassInfos.
class ClassTable {
 public:
  struct Entry {
    std::shared_ptr<const ClassInfo> info;
    Address mirror;
    Address constants;
    bool is_initialised = false;  // Never in a recording of format version 1.
  };

  // Applies the records of one Stream::kClasses. Throws DamageError if they are malformed.
  void apply(format::Bytes records);

  // Null if no class is loaded there.
  const Entry* find(Address klass) const;
  // These three are in order of address. Several loaders may each define a name.
  std::vector<const Entry*> select(FunctionRef<bool(const ClassInfo&)> wanted) const;
  std::vector<const Entry*> named(std::string_view display_name) const;
  std::vector<const Entry*> all() const;

 private:
  std::unordered_map<Address, Entry> entries_;
};

}  // namespace heapreel::hotspot
