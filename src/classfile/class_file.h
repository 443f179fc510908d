#pragma once

// Reads a Java class file. Names are modified UTF-8 with slashes, as the file has them, and point into its bytes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "classfile/constant_pool.h"

namespace heapreel::classfile {

// A field or a method that the class declares.
struct Member {
  static constexpr uint16_t kStaticFlag = 0x8;
  static constexpr uint16_t kFinalFlag = 0x10;
  static constexpr uint16_t kBridgeFlag = 0x40;
  static constexpr uint16_t kSyntheticFlag = 0x1000;

  uint16_t flags = 0;
  std::string_view name;
  std::string_view descriptor;
  std::string_view code;  // The body of its Code attribute, if it has one.
};

class ClassFile {
 public:
  // Borrows `bytes`. Throws Error if they are malformed. Methods' code is not looked at.
  explicit ClassFile(std::string_view bytes);

  std::string_view name() const { return name_; }
  // Empty for java/lang/Object.
  std::string_view super_name() const { return super_name_; }
  // Empty if the file does not say.
  std::string_view source_file() const { return source_file_; }
  // Those that it declares, static or not.
  std::vector<FieldReference> fields() const;
  // Those that its constant pool names, whether to read or to write.
  std::vector<FieldReference> field_references() const { return pool_.fields(); }

  std::string_view bytes() const { return bytes_; }
  uint16_t major_version() const { return major_version_; }
  const ConstantPool& pool() const { return pool_; }
  const std::vector<Member>& declared_fields() const { return fields_; }
  const std::vector<Member>& methods() const { return methods_; }

 private:
  std::string_view bytes_;
  uint16_t major_version_ = 0;
  ConstantPool pool_;
  std::string_view name_;
  std::string_view super_name_;
  std::string_view source_file_;
  std::vector<Member> fields_;
  std::vector<Member> methods_;
};

// As ClassFile::field_references(), for a bare constant pool such as JVMTI gives. Throws Error.
std::vector<FieldReference> field_references_in(std::string_view pool, uint16_t count);

// The class with each text of its constant pool that equals a `first` replaced by its `second`. Throws Error.
std::string with_texts_replaced(const ClassFile& file,
                                const std::vector<std::pair<std::string_view, std::string_view>>& replacements);

}  // namespace heapreel::classfile
