#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>

#include "base/descriptor.h"

namespace heapreel::format {

// A recording's directory, as its recorder holds it. The descriptor is in the program's table, where the program may
// close it and use the number again, so nothing here trusts it.
class HeldDirectory {
 public:
  // Throws Error.
  explicit HeldDirectory(const std::string& path);

  // Marks the recording as live, on every host, for as long as this object lives. False if another JVM has. Throws
  // Error.
  bool lock();

  int number() const { return descriptor_.get(); }
  // Absolute, with no links.
  const std::string& path() const { return path_; }

  // For the *at calls: through the descriptor if that is still ours, else by the path. On failure it sets errno, to
  // ENOENT if the directory is gone. Safe in the child.
  Descriptor open_again() const;

 private:
  struct Unmap {
    void operator()(void* page) const;
  };

  Descriptor open_if_same(int base, const char* path) const;

  Descriptor descriptor_;
  std::string path_;
  struct stat identity_ {};
  std::unique_ptr<void, Unmap> lock_mapping_;
  Descriptor lock_file_;  // Only if it cannot be mapped.
};

}  // namespace heapreel::format
