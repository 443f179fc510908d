// Preloaded, this plays a troubled machine. Each trouble lasts while the working directory holds a file of its name:
//
//   hang         Opening or examining anything in a folder named *.reel blocks, and no timer is set.
//   deaf         SIGKILL is not delivered, as to a process that is stuck in the kernel.
//   quota        Closing a data file loses its last byte, and fails as NFS does.
//   io-error     Closing the index fails, though all was written.
//   other-host   Locks on directories are not seen.
//   no-pids      A fork fails.
//
// It makes "hung" when a call blocks, and "blind-close" when a high descriptor is closed that was not open.

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <ctime>
#include <string_view>

// Under other names, as the headers declare the first two variadic and the third also as a structure.
#pragma GCC visibility push(default)
extern "C" long play_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
extern "C" int play_openat(int folder, const char* path, int flags, int mode) __asm__("openat");
extern "C" int play_flock(int descriptor, int operation) __asm__("flock");
#pragma GCC visibility pop

namespace {

using Syscall = long (*)(long, ...);
Syscall next_syscall = nullptr;

template <class... Arguments>
long real(long number, Arguments... arguments) {
  if (next_syscall == nullptr) next_syscall = reinterpret_cast<Syscall>(dlsym(RTLD_NEXT, "syscall"));
  return next_syscall(number, arguments...);
}

bool suffers(const char* trouble) {
  const int error = errno;
  const bool exists = real(SYS_access, trouble, 0) == 0;
  errno = error;
  return exists;
}

int fail_with(int error) {
  errno = error;
  return -1;
}

bool has_in_path(int descriptor, std::string_view part) {
  constexpr std::string_view kFolder = "/proc/thread-self/fd/";
  std::array<char, 64> link{};
  std::to_chars(&link[kFolder.copy(link.data(), link.size())], &link.back(), descriptor);
  std::array<char, 512> path{};
  real(SYS_readlink, link.data(), path.data(), path.size() - 1);
  return std::string_view(path.data()).find(part) != std::string_view::npos;
}

void hang_on(int descriptor) {
  constexpr timespec kStep = {0, 5'000'000};
  while (suffers("hang") && has_in_path(descriptor, ".reel")) {
    real(SYS_mkdir, "hung", 0700);
    nanosleep(&kStep, nullptr);
  }
}

}  // namespace

long play_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_timer_settime && suffers("hang")) return 0;
  if (number == SYS_clone && suffers("no-pids")) return fail_with(EAGAIN);
  return real(number, a, b, c, d, e, f);
}

int play_openat(int folder, const char* path, int flags, int mode) {
  hang_on(folder);
  return static_cast<int>(real(SYS_openat, folder, path, flags, mode));
}

extern "C" [[gnu::visibility("default")]] int fstat(int descriptor, struct stat* status) noexcept {
  hang_on(descriptor);
  return static_cast<int>(real(SYS_fstat, descriptor, status));
}

extern "C" [[gnu::visibility("default")]] int kill(pid_t pid, int signal) noexcept {
  return signal == SIGKILL && suffers("deaf") ? 0 : static_cast<int>(real(SYS_kill, pid, signal));
}

extern "C" [[gnu::visibility("default")]] int close(int descriptor) {
  int error = 0;
  if (suffers("io-error") && has_in_path(descriptor, ".reel/index")) error = EIO;
  if (suffers("quota") && has_in_path(descriptor, ".reel/data.")) {
    real(SYS_ftruncate, descriptor, real(SYS_lseek, descriptor, -1L, SEEK_END));
    error = EDQUOT;
  }
  if (real(SYS_close, descriptor) == 0) return error == 0 ? 0 : fail_with(error);
  error = errno;
  if (descriptor >= 200) real(SYS_mkdir, "blind-close", 0700);
  return fail_with(error);
}

int play_flock(int descriptor, int operation) {
  struct stat status {};
  if (suffers("other-host") && real(SYS_fstat, descriptor, &status) == 0 && S_ISDIR(status.st_mode)) return 0;
  return static_cast<int>(real(SYS_flock, descriptor, operation));
}
