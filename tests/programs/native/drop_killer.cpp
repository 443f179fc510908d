// Preloaded, this sends SIGKILL in the middle of dropping epochs: just before or just after a file of the recording is
// renamed or removed. KILL_AT counts those moments from 1. The saving child dies, and with KILL_JVM the JVM too.
// In the working directory it leaves "index-before", the index as it was before that drop, and "killed".

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace {

// Shared, as each saving child is a new process.
long* const moments_left = [] {
  auto* count = static_cast<long*>(mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const char* wanted = getenv("KILL_AT");
  *count = wanted != nullptr ? atol(wanted) : 0;
  return count;
}();
const pid_t jvm = getenv("KILL_JVM") != nullptr ? getpid() : 0;

void pass_moment() {
  if (--*moments_left != 0) return;
  mkdir("killed", 0700);
  if (jvm != 0) kill(jvm, SIGKILL);
  kill(getpid(), SIGKILL);
}

template <class... Arguments>
int call_between_moments(long number, Arguments... arguments) {
  pass_moment();
  const long result = syscall(number, arguments...);
  pass_moment();
  return static_cast<int>(result);
}

}  // namespace

#pragma GCC visibility push(default)

extern "C" int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  if (strcmp(to, "index") != 0 || *moments_left <= 0) {
    return static_cast<int>(syscall(SYS_renameat, from_folder, from, to_folder, to));
  }
  unlink("index-before");
  if (linkat(to_folder, to, AT_FDCWD, "index-before", 0) != 0) return -1;
  return call_between_moments(SYS_renameat, from_folder, from, to_folder, to);
}

extern "C" int unlinkat(int folder, const char* path, int flags) noexcept {
  if (strncmp(path, "data.", 5) != 0 || faccessat(folder, path, F_OK, 0) != 0) {
    return static_cast<int>(syscall(SYS_unlinkat, folder, path, flags));
  }
  return call_between_moments(SYS_unlinkat, folder, path, flags);
}

#pragma GCC visibility pop
