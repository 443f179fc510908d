#pragma once

#include "attach/file_view.h"

namespace heapreel::attach {

// A process that the caller may attach to, and that is a running HotSpot JVM. It is sent nothing to find that out.
class Target {
 public:
  // Throws Refusal.
  explicit Target(int pid);

  const protocol::Process& process() const { return process_; }
  const FileView& files() const { return files_; }
  // The files that it has mapped, by its own names.
  const std::vector<std::filesystem::path>& mapped_files() const { return mapped_files_; }

  // For a JVM whose recorder does not answer. Throws Refusal if it has one all the same, or if one of its threads
  // blocks SIGSEGV, and every signal by which that could be changed.
  void check_threads() const;

 private:
  protocol::Process process_;
  FileView files_;
  std::vector<std::filesystem::path> mapped_files_;
};

// Reads /proc/PID/maps.
std::vector<std::filesystem::path> files_in_maps(const std::string& text);

}  // namespace heapreel::attach
