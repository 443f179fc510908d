#include "decoder/line_table.h"

#include <elfutils/libdw.h>

#include <algorithm>

namespace heapreel::decoder {

LineTable::LineTable(const ElfFile& file) : dwarf_(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr)) {
  if (dwarf_ == nullptr) return;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die{};
  while (dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
      // Code that the linker discarded is left at address 0.
      if (begin != 0 && begin < end) ranges_.push_back({begin, end, dwarf_dieoffset(&die)});
    }
  }
  std::sort(ranges_.begin(), ranges_.end(),
            [](const UnitRange& left, const UnitRange& right) { return left.begin < right.begin; });
}

LineTable::~LineTable() {
  dwarf_end(dwarf_);
}

std::optional<SourceLine> LineTable::line_at(uint64_t address) const {
  const auto next = std::upper_bound(ranges_.begin(), ranges_.end(), address,
                                     [](uint64_t wanted, const UnitRange& range) { return wanted < range.begin; });
  if (next == ranges_.begin() || address >= (next - 1)->end) return std::nullopt;
  Dwarf_Die die{};
  if (dwarf_offdie(dwarf_, (next - 1)->unit_offset, &die) == nullptr) return std::nullopt;
  Dwarf_Line* row = dwarf_getsrc_die(&die, address);
  if (row == nullptr) return std::nullopt;
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  int line = 0;
  if (file == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return std::nullopt;
  return SourceLine{file, line};
}

}  // namespace heapreel::decoder
