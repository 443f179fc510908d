#pragma once

#include "attach/target.h"

namespace heapreel::attach {

// Where an attached JVM is to record. It writes there itself, as its own user, so this is one of its own folders.
class OutputPlace {
 public:
  // `wanted` is -o, with %p replaced. It names one of the caller's folders if the JVM can see that, and else one of the
  // JVM's. Changes nothing. Throws Refusal.
  OutputPlace(const Target& target, const std::optional<std::filesystem::path>& wanted, bool force);

  // By the JVM's name.
  const std::filesystem::path& path() const { return path_; }
  // The folder that holds it, or will.
  const Descriptor& folder() const { return folder_; }

  // Root makes the directory for a JVM whose user could not. Throws Refusal.
  void prepare() const;

 private:
  void choose_default();
  void check_wanted(const std::filesystem::path& wanted, bool force);
  void check_free(bool force) const;

  const Target& target_;
  std::filesystem::path path_;
  Descriptor folder_;
  bool is_made_by_root_ = false;
};

}  // namespace heapreel::attach
