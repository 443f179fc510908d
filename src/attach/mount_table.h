#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace heapreel::attach {

struct Mount {
  std::string device;          // As in "8:1".
  std::filesystem::path root;  // Within that file system.
  std::filesystem::path place;
};

// Reads /proc/PID/mountinfo, and skips a line that is not one.
std::vector<Mount> parse_mounts(const std::string& text);

// The names that `path`, which has no links, may have among other mounts. A later mount may hide any of them.
std::vector<std::filesystem::path> names_among(const std::vector<Mount>& others, const std::vector<Mount>& own,
                                               const std::filesystem::path& path);

}  // namespace heapreel::attach
