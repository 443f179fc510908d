#include "doctor/kernel_checks.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "base/address.h"

namespace heapreel::doctor {
namespace {

constexpr uint64_t kDefaultMapCount = 65530;
// A small JVM has some tens of threads and open files.
constexpr uint64_t kFewTasksOrFiles = 256;

std::optional<uint64_t> number_in(const std::string& path) {
  uint64_t number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

Finding warn_if(bool bad, Finding finding) {
  if (bad) finding.status = Status::kWarning;
  if (!bad) finding.remedy.clear();
  return finding;
}

Finding unreadable(const std::string& name, const std::string& path) {
  return {name, Status::kWarning, "cannot read " + path, "Mount /proc."};
}

Finding check_map_count() {
  const char* const path = "/proc/sys/vm/max_map_count";
  const auto count = number_in(path);
  if (!count) return unreadable("max_map_count", path);
  return warn_if(*count < kDefaultMapCount,
                 {.name = "max_map_count",
                  .detail = fmt::format("{} mappings, of which the recorder takes up to half", *count),
                  .remedy = "Epochs will be coarsened sooner. On the host: sysctl vm.max_map_count=262144",
                  .value = count});
}

Finding check_overcommit() {
  const char* const path = "/proc/sys/vm/overcommit_memory";
  const auto mode = number_in(path);
  if (!mode) return unreadable("overcommit", path);
  const bool strict = *mode == 2;
  return warn_if(strict,
                 {.name = "overcommit",
                  .detail = fmt::format("vm.overcommit_memory is {}{}", *mode,
                                        strict ? ", so a fork must reserve all that it shares, and may fail" : ""),
                  .remedy = "On the host: sysctl vm.overcommit_memory=0, or raise vm.overcommit_ratio",
                  .value = mode});
}

Finding check_limit(const char* name, int resource, const char* unit, uint64_t enough, const char* remedy) {
  rlimit limit{};
  getrlimit(resource, &limit);
  // The JVM raises its own limit on open files as far as it may.
  const uint64_t value = resource == RLIMIT_NOFILE ? limit.rlim_max : limit.rlim_cur;
  if (value == RLIM_INFINITY) return {.name = name, .detail = "no limit"};
  return warn_if(value < enough,
                 {.name = name, .detail = fmt::format("at most {} {}", value, unit), .remedy = remedy, .value = value});
}

// The tightest of this process's cgroups and their ancestors. A container sees its own at the mount's root.
Finding check_cgroup_tasks() {
  std::optional<uint64_t> left;
  std::ifstream cgroups("/proc/self/cgroup");
  for (std::string line; std::getline(cgroups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":pids:") == std::string::npos) continue;
    const std::string mount = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/pids";
    for (std::string folder = mount + line.substr(line.find(':', line.find(':') + 1) + 1); folder.starts_with(mount);
         folder.erase(folder.rfind('/'))) {
      const auto most = number_in(folder + "/pids.max");
      const auto used = number_in(folder + "/pids.current");
      if (most && used) left = std::min(left.value_or(UINT64_MAX), *most - std::min(*most, *used));
    }
  }
  if (!left) return {.name = "cgroup_tasks", .detail = "no limit"};
  return warn_if(*left < kFewTasksOrFiles,
                 {.name = "cgroup_tasks",
                  .detail = fmt::format("room for {} more threads and processes", *left),
                  .remedy = "The recorder needs two beyond the JVM's. Raise pids.max: docker run --pids-limit",
                  .value = left});
}

// Each trial returns 0 or an errno. This one forks as the recorder does, with no exit signal.
int try_fork() {
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0));
  if (child == 0) _exit(0);
  return child > 0 && waitpid(child, nullptr, __WALL) == child ? 0 : errno;
}

int try_protection() {
  static volatile sig_atomic_t faults = 0;
  static void* page = nullptr;
  page = mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED || madvise(page, kPageSize, MADV_DONTFORK) != 0 || mprotect(page, kPageSize, PROT_READ) != 0) {
    return errno;
  }
  struct sigaction action {};
  action.sa_handler = [](int) {
    faults = 1;
    if (mprotect(page, kPageSize, PROT_READ | PROT_WRITE) != 0) _exit(errno);
  };
  if (sigaction(SIGSEGV, &action, nullptr) != 0) return errno;
  *static_cast<volatile char*>(page) = 1;
  return faults == 1 ? 0 : ENOTSUP;
}

// In a process of its own, since a seccomp filter may answer by killing the caller.
Finding check_call(const char* name, int (*trial)(), const std::string& what, const char* remedy) {
  const pid_t child = fork();
  if (child == 0) _exit(trial());
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) {
    return {name, Status::kProblem, fmt::format("cannot start a process: {}", std::strerror(errno)),
            "Raise the limits on processes, or allow clone in the seccomp profile."};
  }
  if (status == 0) return {.name = name, .detail = what + " works"};
  const char* const cause = WIFEXITED(status) ? std::strerror(WEXITSTATUS(status)) : strsignal(WTERMSIG(status));
  return {name, Status::kProblem, fmt::format("{} fails: {}", what, cause), remedy};
}

}  // namespace

std::vector<Finding> check_kernel() {
  return {
      check_map_count(),
      check_overcommit(),
      check_limit("processes", RLIMIT_NPROC, "threads and processes for this user", kFewTasksOrFiles,
                  "The recorder needs two beyond the JVM's. Raise the limit: ulimit -u"),
      check_cgroup_tasks(),
      check_limit("open_files", RLIMIT_NOFILE, "open files", kFewTasksOrFiles, "Raise the limit: ulimit -n"),
      check_limit("file_size", RLIMIT_FSIZE, "bytes in a file", RLIM_INFINITY,
                  "Recording stops when a file reaches it. Lift the limit: ulimit -f unlimited"),
      check_limit("address_space", RLIMIT_AS, "bytes of address space", RLIM_INFINITY,
                  "The recorder's tables and logs count against it. Lift the limit: ulimit -v unlimited"),
      check_call("fork", try_fork, "forking", "Raise the limits on processes, or allow clone in the seccomp profile."),
      check_call("mprotect", try_protection, "trapping a store with mprotect and madvise",
                 "Allow mprotect, madvise and rt_sigaction in the seccomp profile."),
  };
}

}  // namespace heapreel::doctor
