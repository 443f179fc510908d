#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"

namespace heapreel::protocol {

// Another process, as /proc shows it to this one.
class Process {
 public:
  explicit Process(int pid) : pid_(pid) {}

  int pid() const { return pid_; }
  // As in "process 42".
  std::string name() const { return "process " + std::to_string(pid_); }
  std::string path_of(const std::string& file) const { return "/proc/" + std::to_string(pid_) + "/" + file; }
  // Both are empty if they cannot be read.
  std::string read(const std::string& file) const;
  std::string status(const std::string& key) const;

  // Its pid in the innermost of its pid namespaces.
  std::string own_pid() const;
  // The effective ones.
  uid_t uid() const { return effective_id("Uid"); }
  gid_t gid() const { return effective_id("Gid"); }

  // Returns why the wait failed, or nothing once `done` holds.
  std::optional<std::string> await(std::chrono::seconds patience, FunctionRef<bool()> done) const;

 private:
  uint32_t effective_id(const std::string& key) const;

  int pid_;
};

// While it lives, root has the user and groups of a process. For any other caller it does nothing. Throws Error.
class AsOwner {
 public:
  explicit AsOwner(const Process& process);
  AsOwner(const AsOwner&) = delete;
  ~AsOwner();

 private:
  void restore() const;

  bool is_changed_;
  gid_t own_gid_;
  std::vector<gid_t> own_groups_;
};

// Runs `attempt`, and if that says false runs it as the process's owner. Root in a container often lacks
// CAP_SYS_PTRACE, and then sees less of a process than its owner does.
bool as_caller_or_owner(const Process& process, FunctionRef<bool()> attempt);

}  // namespace heapreel::protocol
