#pragma once

#include "classfile/class_file.h"
#include "classfile/code_writer.h"
#include "classfile/pool_additions.h"

namespace heapreel::classfile {

// A method that did not get all that was asked for.
struct Omission {
  std::string method;
  std::string method_descriptor;
  std::string reason;  // As in "with probes it would pass 8000 bytes, and never be compiled".
};

struct ProbedClass {
  std::string bytes;  // Empty if nothing changed.
  std::vector<Omission> omissions;
};

// Gives the methods of a class new code, one after the other.
class ClassEditor {
 public:
  explicit ClassEditor(const ClassFile& file) : file_(file), constants_(file.pool()) {}

  PoolAdditions& constants() { return constants_; }

  // If the method cannot take it, that is an omission, and the constants that were added for it are dropped.
  void replace(const Member& method, const Code& code, const CodeLayout& layout, FrameGrowth growth);
  void omit(const Member& method, std::string reason);
  ProbedClass finish() &&;

 private:
  WrittenCode write(const Member& method, const Code& code, const CodeLayout& layout, FrameGrowth growth) const;

  const ClassFile& file_;
  PoolAdditions constants_;
  uint32_t constants_in_use_ = constants_.count();
  std::vector<std::pair<std::string_view, std::string>> new_code_;  // Each after the body that it replaces.
  std::vector<Omission> omissions_;
};

}  // namespace heapreel::classfile
