#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heapreel {

// How much more memory this process can touch before the kernel must kill or refuse something. File cache counts as
// free, and swap does not.
struct Headroom {
  uint64_t bytes = 0;
  uint64_t limit = 0;  // The tightest cgroup's limit, or the machine's memory.
  std::string cgroup;  // That cgroup's directory. Empty if the machine is the tighter.
};

// Finds this process's memory cgroups once, version 1 or 2, and reads them and /proc/meminfo on demand.
class MemoryHeadroom {
 public:
  // `root` stands for "/".
  explicit MemoryHeadroom(std::string root = "");

  // Nothing if no file could be read. An answer of `enough` or more may be too low, which spares the dearer files.
  std::optional<Headroom> read(uint64_t enough = UINT64_MAX) const;

 private:
  struct Cgroup {
    std::string directory;
    bool is_version_2 = false;
  };

  void add_with_ancestors(const std::string& mount_point, std::string below, bool is_version_2);
  static std::optional<Headroom> read_cgroup(const Cgroup& cgroup, uint64_t enough);

  std::string root_;
  std::vector<Cgroup> cgroups_;
  bool is_strict_ = false;  // The machine does not overcommit.
};

}  // namespace heapreel
