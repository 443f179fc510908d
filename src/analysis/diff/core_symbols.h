#pragma once

#include "decoder/symbol_table.h"
#include "memory/core_memory.h"

namespace heapreel::analysis {

// Names addresses in a core's programs and libraries, from files that are provably the same build.
class CoreSymbols {
 public:
  struct Place {
    std::string name;  // Demangled.
    AddressRange range;
  };

  explicit CoreSymbols(const memory::CoreMemory& core) : core_(core) {}

  // Null outside programs and libraries.
  const memory::CoreMemory::Module* module_at(Address address) const;
  std::optional<Place> symbol_at(Address address);

  // For each module that symbol_at() was asked about and found no file for: which file is needed.
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  struct Library {
    std::vector<std::unique_ptr<decoder::ElfFile>> files;
    std::optional<decoder::SymbolTable> symbols;
  };

  const decoder::SymbolTable& symbols_of(const memory::CoreMemory::Module& module);

  const memory::CoreMemory& core_;
  std::map<Address, Library> libraries_;
  std::vector<std::string> problems_;
};

}  // namespace heapreel::analysis
