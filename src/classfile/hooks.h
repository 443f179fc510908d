#pragma once

// Puts calls to java/probe/java/lang/HeapreelHook.java at the start and the returns of methods.

#include "base/function_ref.h"
#include "classfile/class_editor.h"
#include "classfile/probe_class.h"

namespace heapreel::classfile {

struct Hook {
  enum class Place : uint8_t { kEntry, kReturn };
  // What it passes on. The last two are for instance methods, and the parameters that they count must be references.
  // Null is passed instead where the verifier might not let the subject through.
  enum class Subject : uint8_t { kNull, kOwnClass, kReceiver, kFirstArgument, kSecondArgument };

  Place place{};
  Subject subject{};
  uint32_t site = 0;
};

// Throws Error if the class is malformed.
ProbedClass add_hooks(const ClassFile& file, FunctionRef<std::vector<Hook>(const Member& method)> hooks_for);

// Whether a constructor begins with this(), and so ends only after another has. Throws Error.
bool delegates(const ClassFile& file, const Member& constructor);

}  // namespace heapreel::classfile
