#pragma once

#include <map>

#include "classfile/instruction.h"

namespace heapreel::classfile {

// Straight-line code that becomes part of an instruction: it shares that one's jumps in, handlers and line.
struct Insertion {
  std::string before;
  std::string after;
};

// By the instruction's bci, which may not be that of a jump or a `new`.
using Insertions = std::map<uint32_t, Insertion>;

// Where a method's instructions go once the insertions are made.
class CodeLayout {
 public:
  // Borrows all three. The prologue runs once a call: no jump leads to it, and no handler covers it. Throws Error.
  CodeLayout(std::string_view bytecodes, const Insertions& insertions, std::string_view prologue = {});

  uint32_t size() const { return places_.back().position; }
  // For the start of an instruction, or the end of the code. Anything else throws Error.
  uint32_t moved(int64_t bci) const;
  // For debugging tables, which may point into an instruction. Such a place stays within it, and what
  // starts with the method takes in the prologue.
  uint32_t moved_loosely(uint32_t bci) const;

  // Nothing if a jump no longer reaches its target.
  std::optional<std::string> assemble() const;

 private:
  struct Place {
    uint32_t position = 0;
    bool is_boundary = false;
  };

  bool append_moved(const Instruction& instruction, std::string& out) const;

  std::string_view bytecodes_;
  const Insertions& insertions_;
  std::string_view prologue_;
  std::vector<Place> places_;  // For each bci, and for the end.
};

}  // namespace heapreel::classfile
