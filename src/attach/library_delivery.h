#pragma once

#include "attach/listener.h"

namespace heapreel::attach {

// Gets the recorder's library to a JVM: by its own name if the JVM can see it, and else as a copy that is removed once
// it is loaded. All of it throws Refusal.
class LibraryDelivery {
 public:
  // Changes nothing. `spare_folder` is the JVM's name for one more folder that could take the copy.
  LibraryDelivery(const Target& target, const std::filesystem::path& library,
                  const std::filesystem::path& spare_folder);

  bool is_copied() const { return static_cast<bool>(folder_); }
  // As the JVM will know it.
  const std::filesystem::path& path() const { return path_; }

  // For one tool at a time.
  void load(const Listener& listener) const;

 private:
  void copy() const;

  const Target& target_;
  std::string content_;
  Descriptor folder_;
  std::filesystem::path path_;
};

}  // namespace heapreel::attach
