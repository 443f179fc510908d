#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "format/records.h"

namespace heapreel::analysis {

// A frame of a recorded stack, in Java or in native code.
struct StackFrame {
  // Throws DamageError.
  static StackFrame of(const format::Frame& record);

  bool is_in_method_of(const StackFrame& other) const {
    return method == other.method && class_name == other.class_name && signature == other.signature;
  }
  bool is_in_jdk() const;
  // The recorder's own, which it has the program's code call.
  bool is_probe() const { return class_name == "java.lang.HeapreelProbe" || class_name == "java.lang.HeapreelHook"; }

  bool is_java = true;
  std::string class_name;  // With dots, as in "com.acme.Ledger$Account".
  std::string method;
  std::string signature;
  std::string library;
  std::string symbol;
  std::string file;
  int line = -1;
  int bci = -1;
  uint8_t opcode = 0;
  format::Tier tier{};
  Address field_holder;
  uint32_t field_offset = 0;
  bool calls_intrinsic = false;
  // Where the JIT leaves the line in doubt: the lines that it may be at, perhaps in methods inlined into this one.
  std::vector<StackFrame> candidates;
};

// The innermost frame from outside the JDK, else the innermost Java frame, else `frames.size()`.
size_t program_frame_of(const std::vector<StackFrame>& frames);

// The Frame records of one stream.
class FrameTable {
 public:
  explicit FrameTable(format::Bytes records);

  // For Write::frames and Thread::frames. Throws DamageError if a key is not defined.
  std::vector<StackFrame> resolve(format::Bytes keys) const;

 private:
  std::unordered_map<uint64_t, StackFrame> frames_;
};

}  // namespace heapreel::analysis
