#pragma once

// Reads a Java class file. Names are modified UTF-8 with slashes, as the file has them, and point into its bytes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace heapreel::classfile {

struct FieldReference {
  std::string_view owner;  // The class that the code names, which may only inherit the field.
  std::string_view name;
  std::string_view descriptor;
};

class ClassFile {
 public:
  // Borrows `bytes`. Throws Error if they are malformed. Methods' code is not looked at.
  explicit ClassFile(std::string_view bytes);

  std::string_view name() const;
  // Empty for java/lang/Object.
  std::string_view super_name() const;
  // Empty if the file does not say.
  std::string_view source_file() const;
  // Those that it declares, static or not.
  std::vector<FieldReference> fields() const;
  // Those that its constant pool names, whether to read or to write.
  std::vector<FieldReference> field_references() const;
};

// As ClassFile::field_references(), for a bare constant pool such as JVMTI gives. Throws Error.
std::vector<FieldReference> field_references_in(std::string_view pool, uint16_t count);

// The class with each text of its constant pool that equals a `first` replaced by its `second`. Throws Error.
std::string with_texts_replaced(const ClassFile& file,
                                const std::vector<std::pair<std::string_view, std::string_view>>& replacements);

}  // namespace heapreel::classfile
