#pragma once

#include <map>

#include "base/hex.h"
#include "memory/input_file.h"

namespace heapreel::memory {

// What a search found of a file that a dumped process had mapped.
struct FoundFile {
  std::optional<InputFile> content;
  std::string path;       // On this machine.
  bool verified = false;  // Else only the name matched, and the file may have changed since.
  std::string problem;    // If there is no content: which file is needed, and what to do.
};

// Where a folder of files by build id keeps this one, as in "/.build-id/ab/cdef".
inline std::string build_id_path(std::string_view build_id) {
  return "/.build-id/" + to_hex(build_id.substr(0, 1)) + "/" + to_hex(build_id.substr(1));
}

// Finds mapped files on this machine, never on the network.
class FileSearch {
 public:
  // With a sysroot, only files below it count. Throws Error if it is neither empty nor a folder.
  FileSearch(std::string sysroot, const std::string& core_path);

  const std::string& sysroot() const { return sysroot_; }

  // `first_page` is the file's as the core has it, or empty. If it starts an ELF file, only a file with the same
  // build id is taken or, where there is no build id, one with the same first page.
  FoundFile find(std::string path, const std::string& first_page);

 private:
  void index_sysroot();

  std::string sysroot_;
  std::string core_folder_;
  std::optional<std::multimap<std::string, std::string>> sysroot_files_;  // By last component.
};

}  // namespace heapreel::memory
