#pragma once

#include <span>

#include "decoder/elf_file.h"

namespace heapreel::decoder {

struct Symbol {
  std::string_view name;  // Mangled, without a version.
  uint64_t address = 0;   // The file's own.
  uint64_t size = 0;
};

// The functions and data of one library, from the static and dynamic tables of files that must outlive this.
class SymbolTable {
 public:
  explicit SymbolTable(std::span<const ElfFile* const> files);

  // Null between symbols: in a stripped library the nearest one would usually be the wrong one.
  const Symbol* containing(uint64_t address) const;
  // By mangled name, in linear time. Null if there is none, or if several of that name are at different addresses.
  const Symbol* named(std::string_view name) const;

 private:
  void add_symbols_of(const ElfFile& file);

  std::vector<Symbol> symbols_;  // By address; of several names for one address, the plainest is last.
};

// Any name that is not a C++ one comes back as it is.
std::string demangle(std::string_view name);

}  // namespace heapreel::decoder
