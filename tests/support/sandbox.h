#pragma once

// Small root file systems for bubblewrap, and seccomp filters.

#include <sstream>

#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {

// See programs/native/refuse.c.
inline const std::string kRefuse = HEAPREEL_BUILD_DIR "/tests/test_refuse";

// Whether the command succeeds. If not, this says that the test was skipped.
inline bool machine_can(const std::string& what, const Words& command) {
  const Outcome outcome = run(command);
  if (outcome.status != 0) WARN("skipped: this machine cannot " << what << ": " << outcome.err);
  return outcome.status == 0;
}

// The paths from which the loader takes a file's shared libraries, and its own.
inline Words libraries_of(const std::string& file) {
  Words paths;
  std::istringstream lines(run_expecting(0, {"ldd", file}).out);
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find('/');
    if (start != std::string::npos) paths.push_back(line.substr(start, line.rfind(" (") - start));
  }
  return paths;
}

// Copies those of a file's libraries that are not yet under `root` to the same paths there.
inline void copy_libraries(const std::string& file, const std::string& root) {
  for (const std::string& library : libraries_of(file)) {
    if (library.starts_with(root)) continue;
    const std::filesystem::path copy = root + library;
    create_directories(copy.parent_path());
    std::filesystem::copy_file(library, copy, std::filesystem::copy_options::skip_existing);
  }
}

}  // namespace heapreel::test
