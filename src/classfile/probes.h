#pragma once

// Puts calls to java/probe/java/lang/HeapreelProbe.java around the stores of a class.

#include <optional>

#include "base/function_ref.h"
#include "classfile/class_editor.h"
#include "classfile/probe_class.h"

namespace heapreel::classfile {

// One bytecode that stores to the heap, or that calls super.clone() where that is Object's.
struct Store {
  enum class Kind : uint8_t { kField, kStatic, kElement, kCopy };

  Kind kind{};
  FieldReference field;  // Empty for an element and a copy.
  std::string_view method;
  std::string_view method_descriptor;
  int32_t line = -1;  // -1 without a line table.
  uint32_t bci = 0;   // In the code as it was.
};

// `site_for` sees each store at most once, and gives the number that its probe passes on, which is at least 1, or
// nothing to leave it alone. Throws Error if the class is malformed.
ProbedClass add_probes(const ClassFile& file, FunctionRef<std::optional<uint32_t>(const Store&)> site_for);

}  // namespace heapreel::classfile
