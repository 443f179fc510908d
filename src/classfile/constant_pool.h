#pragma once

#include <vector>

#include "classfile/big_endian.h"

namespace heapreel::classfile {

enum class Tag : uint8_t {
  kNone = 0,  // Index 0, and the one after a long or a double.
  kText = 1,
  kInteger = 3,
  kFloat = 4,
  kLong = 5,
  kDouble = 6,
  kClass = 7,
  kString = 8,
  kField = 9,
  kMethod = 10,
  kInterfaceMethod = 11,
  kNameAndType = 12,
  kMethodHandle = 15,
  kMethodType = 16,
  kDynamic = 17,
  kInvokeDynamic = 18,
  kModule = 19,
  kPackage = 20,
};

struct FieldReference {
  std::string_view owner;  // The class that the code names, which may only inherit the field.
  std::string_view name;
  std::string_view descriptor;
};

struct NameAndType {
  std::string_view name;
  std::string_view descriptor;
};

// Finds the entries at once, and checks each only when asked for it. A wrong index or kind throws Error.
class ConstantPool {
 public:
  ConstantPool() = default;
  // Borrows `bytes`, which start with the first entry and may go on after the last.
  ConstantPool(std::string_view bytes, uint16_t count);

  // One more than the last index.
  uint16_t count() const { return offsets_.size(); }
  std::string_view bytes() const { return bytes_; }

  Tag tag(uint16_t index) const;
  std::string_view text(uint16_t index) const;
  std::string_view class_name(uint16_t index) const;
  // These two are for a field or a method. The second is for what is computed dynamically too.
  std::string_view owner(uint16_t index) const;
  NameAndType name_and_type(uint16_t index) const;

  FieldReference field(uint16_t index) const;
  std::vector<FieldReference> fields() const;

 private:
  Cursor body(uint16_t index, Tag expected) const;

  std::string_view bytes_;
  std::vector<uint32_t> offsets_;  // Of the byte after each tag; 0 where there is no entry.
};

}  // namespace heapreel::classfile
