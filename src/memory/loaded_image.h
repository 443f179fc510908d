#pragma once

#include "memory/memory.h"

namespace heapreel::memory {

// A program or library as the loader mapped it, known from its first page alone.
struct LoadedImage {
  AddressRange range;  // With its zero-filled data.
  Address load_bias;
  AddressRange dynamic_section;
  std::string build_id;  // Raw bytes; empty if it has none.

  // Nothing unless `first_page` starts an ELF program or library.
  static std::optional<LoadedImage> parse(std::string first_page, Address start);

  // Looks `name` up in the loaded dynamic symbol table, so it needs no file. Null if absent or unreadable.
  Address exported_symbol(const Memory& memory, std::string_view name) const;
};

}  // namespace heapreel::memory
