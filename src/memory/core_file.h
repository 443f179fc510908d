#pragma once

#include <sys/user.h>

#include <string>
#include <vector>

#include "memory/input_file.h"

namespace heapreel::memory {

struct CoreSegment {
  AddressRange range;
  uint32_t flags = 0;      // PF_R, PF_W and PF_X.
  uint64_t offset = 0;     // In the core.
  uint64_t dumped = 0;     // How many of its first bytes the writer meant to include.
  uint64_t available = 0;  // How many of those are there.
};

struct FileMapping {
  AddressRange range;
  uint64_t offset = 0;  // In the mapped file.
  std::string path;
};

struct CoreThread {
  uint32_t id = 0;
  user_regs_struct registers{};
};

// What an ELF core file says about its process. A short core opens as long as its program headers are whole.
class CoreFile {
 public:
  // Throws Error, naming the cause, unless `path` is an x86-64 core, plain or compressed with zstd.
  explicit CoreFile(std::string path);

  const std::string& path() const { return path_; }
  const InputFile& content() const { return content_; }

  // Both are in address order, without overlaps. gcore writes no segment for a file mapping that it leaves out.
  const std::vector<CoreSegment>& segments() const { return segments_; }
  const std::vector<FileMapping>& file_mappings() const { return file_mappings_; }

  const std::vector<CoreThread>& threads() const { return threads_; }
  uint32_t pid() const { return pid_; }

  // A sentence about what a short core has lost, or empty.
  const std::string& truncation() const { return truncation_; }

 private:
  void read_note(uint32_t type, std::string_view description);
  void read_file_note(std::string_view description);
  [[noreturn]] void damaged(const std::string& what) const;

  std::string path_;
  InputFile content_;
  std::vector<CoreSegment> segments_;
  std::vector<FileMapping> file_mappings_;
  std::vector<CoreThread> threads_;
  uint32_t pid_ = 0;
  std::string truncation_;
};

}  // namespace heapreel::memory
