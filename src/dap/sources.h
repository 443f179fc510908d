#pragma once

#include <filesystem>
#include <map>

#include "analysis/objects/stack_frame.h"

namespace heapreel::dap {

// Finds the source files of frames, in some folders and those below them.
class Sources {
 public:
  explicit Sources(const std::vector<std::string>& folders);

  // Those of the given folders that do not exist.
  const std::vector<std::string>& missing_folders() const { return missing_folders_; }
  // Empty unless one file is known to be the frame's.
  const std::string& find(const analysis::StackFrame& frame);

 private:
  struct Root {
    std::filesystem::path folder;
    std::multimap<std::string, std::filesystem::path> files;  // By their last name.
  };

  std::string search(const std::string& package, const std::string& file) const;

  std::vector<Root> roots_;
  std::vector<std::string> missing_folders_;
  std::map<std::pair<std::string, std::string>, std::string> found_;
};

// Whether a file has the frame's file name, and declares its package.
bool is_source_of(const std::filesystem::path& file, const analysis::StackFrame& frame);

}  // namespace heapreel::dap
