#pragma once

#include "classfile/constant_pool.h"

namespace heapreel::classfile {

// A method's Code attribute, taken apart.
struct Code {
  struct Handler {
    uint16_t start = 0;
    uint16_t end = 0;
    uint16_t target = 0;
    uint16_t caught_class = 0;

    bool covers(uint32_t bci) const { return bci >= start && bci < end; }
  };

  struct Attribute {
    uint16_t name_index = 0;
    std::string_view name;
    std::string_view body;
  };

  // Borrows the attribute's body. Throws Error.
  Code(std::string_view body, const ConstantPool& pool);

  uint16_t max_stack = 0;
  uint16_t max_locals = 0;
  std::string_view bytecodes;
  std::vector<Handler> handlers;
  std::vector<Attribute> attributes;
};

class LineTable {
 public:
  explicit LineTable(const Code& code);

  // As HotSpot would name it in a stack trace, or -1.
  int32_t line_at(uint32_t bci) const;

 private:
  struct Entry {
    uint16_t start = 0;
    uint16_t line = 0;
  };

  std::vector<Entry> entries_;  // By start, and then as in the file.
};

}  // namespace heapreel::classfile
