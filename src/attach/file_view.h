#pragma once

#include <filesystem>

#include "attach/mount_table.h"
#include "base/descriptor.h"
#include "protocol/process.h"

namespace heapreel::attach {

// The files that a JVM sees, which in a container are not the caller's. Entering its namespaces would need privilege,
// so they are reached through /proc/PID/root.
class FileView {
 public:
  // Throws Refusal if the caller may not look.
  explicit FileView(const protocol::Process& process);

  // A descriptor of kind O_PATH, or none with errno set. No link in the JVM's files leads out of them.
  Descriptor find(const std::filesystem::path& path) const;
  const std::filesystem::path& working_folder() const { return working_folder_; }

  // The JVM's name for one of the caller's files, if it has one.
  std::optional<std::filesystem::path> name_for_jvm(const std::filesystem::path& own) const;
  // The reverse. One that goes through /proc lasts only as long as the JVM.
  std::filesystem::path name_for_caller(const std::filesystem::path& path) const;

 private:
  bool is_same(const std::filesystem::path& own, const std::filesystem::path& path) const;

  protocol::Process process_;
  Descriptor root_;
  std::filesystem::path working_folder_;
  std::vector<Mount> mounts_;
  std::vector<Mount> own_mounts_;
};

// Whether the effective user may use a file from find() so. `access` is as for access().
bool allows(const Descriptor& file, int access);

}  // namespace heapreel::attach
