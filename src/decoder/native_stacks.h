#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "decoder/library_files.h"
#include "decoder/unwinder.h"
#include "format/records.h"

namespace heapreel::decoder {

struct NativeFrame {
  Address pc;
  std::string library;  // Its file name; empty if the pc is in none.
  uint64_t offset = 0;  // From the library's load bias, which is what addr2line takes.
  std::string symbol;   // Demangled; else "library+0xoffset", or the bare pc outside any library.
  std::string file;
  int line = -1;
};

// Unwinds and names the native frames of recorded stores, from files on this machine alone. Not thread safe.
class NativeStacks {
 public:
  NativeStacks() = default;
  // Looks for files by build id under `debug_directory`/.build-id.
  explicit NativeStacks(std::string debug_directory) : debug_directory_(std::move(debug_directory)) {}

  // Copies what it needs. Files stay open from call to call.
  void set_libraries(std::span<const format::Library> libraries);

  // Innermost first, and never empty. Stops before the first caller that is in no library, which is Java code, and
  // where the saved stack ends or a library's file is missing.
  std::vector<NativeFrame> unwind(const format::Write& write);

  NativeFrame locate(Address pc) { return describe({pc}); }

 private:
  struct Naming {
    std::string file_name;
    LibraryFiles* files = nullptr;
  };

  NativeFrame describe(UnwoundFrame unwound);

  std::string debug_directory_ = kSystemDebugDirectory;
  // By build id and path, as a build that is missing at one path may be at another.
  std::map<std::pair<std::string, std::string>, LibraryFiles> files_;
  std::vector<MappedLibrary> mapped_;
  std::vector<Naming> namings_;  // One for each of `mapped_`.
  Unwinder unwinder_;
};

}  // namespace heapreel::decoder
