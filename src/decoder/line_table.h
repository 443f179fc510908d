#pragma once

#include <optional>

#include "decoder/elf_file.h"

struct Dwarf;

namespace heapreel::decoder {

struct SourceLine {
  std::string file;
  int line = -1;
};

// The DWARF line tables of a file that must outlive this. It uses libdw and not libdwfl, which may ask a debuginfod.
class LineTable {
 public:
  explicit LineTable(const ElfFile& file);
  ~LineTable();
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;

  // In inlined code, the line of the inlined function.
  std::optional<SourceLine> line_at(uint64_t address) const;

 private:
  struct UnitRange {
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t unit_offset = 0;
  };

  Dwarf* dwarf_;
  std::vector<UnitRange> ranges_;  // By address. Not from .debug_aranges, which Clang leaves out.
};

}  // namespace heapreel::decoder
