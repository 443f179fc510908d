#pragma once

#include "decoder/line_table.h"
#include "decoder/symbol_table.h"

namespace heapreel::decoder {

inline constexpr const char* kSystemDebugDirectory = "/usr/lib/debug";

// What this machine has of one build of a library: the library itself, its separate debug file, both or neither.
// A file counts only if its build id matches, so a library without one has no files.
class LibraryFiles {
 public:
  LibraryFiles(std::string_view path, std::string_view build_id,
               const std::string& debug_directory = kSystemDebugDirectory);

  // Null if it was not found.
  const ElfFile* binary() const { return binary_.get(); }
  // These read their tables on first use.
  const SymbolTable& symbols();
  std::optional<SourceLine> line_at(uint64_t address);

 private:
  std::unique_ptr<ElfFile> binary_;
  std::unique_ptr<ElfFile> debug_;
  std::optional<SymbolTable> symbols_;
  std::optional<LineTable> lines_;
};

}  // namespace heapreel::decoder
