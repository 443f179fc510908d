#pragma once

#include <memory>
#include <unordered_map>

#include "analysis/objects/stack_frame.h"
#include "format/compilation_records.h"

namespace heapreel::analysis {

// The methods that one piece of compiled code was made from, and their bytecodes that store or lead to a store.
struct Compilation {
  static constexpr uint32_t kRoot = 0;  // The method that was compiled; the others are inlined.

  struct Site : format::Site {
    uint32_t method = 0;
  };

  // Throws DamageError.
  explicit Compilation(format::Bytes method_records);
  Compilation(const Compilation&) = delete;

  std::optional<uint32_t> method_of(const StackFrame& frame) const;

  const std::string records;        // The sites point into them.
  std::vector<StackFrame> methods;  // With no line.
  std::vector<Site> sites;          // By method, then by bci.
};

// What the Writes of one stream refer to. Borrows the records.
class StreamCode {
 public:
  explicit StreamCode(format::Bytes records);

  const FrameTable& frames() const { return frames_; }
  // Null if the recorder could not describe it. Throws DamageError.
  std::shared_ptr<const Compilation> compilation(uint32_t id) const;

 private:
  struct Entry {
    format::Bytes records;
    mutable std::shared_ptr<const Compilation> decoded;
  };

  FrameTable frames_;
  std::unordered_map<uint32_t, Entry> compilations_;
};

}  // namespace heapreel::analysis
