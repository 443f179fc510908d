// Preloaded, this makes a timer that is set while the working directory holds a file named "hurry" run 100 times as
// fast.

#include <dlfcn.h>
#include <sys/syscall.h>

#include <ctime>

// Not from unistd.h, which would declare syscall as variadic.
extern "C" int access(const char* path, int mode);

namespace {

using Syscall = long (*)(long, long, long, long, long, long, long);
Syscall next = nullptr;

}  // namespace

extern "C" [[gnu::visibility("default")]] long syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (next == nullptr) next = reinterpret_cast<Syscall>(dlsym(RTLD_NEXT, "syscall"));
  if (number != SYS_timer_settime || access("hurry", 0) != 0) return next(number, a, b, c, d, e, f);
  itimerspec time = *reinterpret_cast<const itimerspec*>(c);
  time.it_value = {time.it_value.tv_sec / 100, time.it_value.tv_sec % 100 * 10'000'000 + time.it_value.tv_nsec / 100};
  return next(number, a, b, reinterpret_cast<long>(&time), d, e, f);
}
