// The native methods of Housemate.java.

#include <dlfcn.h>
#include <jni.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

std::atomic<int> child_signals = 0;
std::atomic<bool> should_stop = false;
std::vector<std::thread> lock_holders;

}  // namespace

extern "C" {

JNIEXPORT void Java_Housemate_handleChildSignal(JNIEnv* /*env*/, jclass /*owner*/, jboolean ignore) {
  signal(
      SIGCHLD, ignore == JNI_TRUE ? SIG_IGN : +[](int) { ++child_signals; });
}

JNIEXPORT jint Java_Housemate_childSignals(JNIEnv* /*env*/, jclass /*owner*/) {
  return child_signals;
}

// Starts a child, then waits for any child until there is none. The result has one digit for each: its exit status.
JNIEXPORT jint Java_Housemate_reapAll(JNIEnv* /*env*/, jclass /*owner*/) {
  if (fork() == 0) _exit(7);
  int statuses = 0;
  for (int status = 0; wait(&status) > 0;) statuses = statuses * 10 + WEXITSTATUS(status);
  return errno == ECHILD ? statuses : -1;
}

// At almost any moment one of these threads holds a lock of the allocator's or the loader's.
JNIEXPORT void Java_Housemate_startHoldingLocks(JNIEnv* /*env*/, jclass /*owner*/) {
  lock_holders.emplace_back([] {
    for (size_t size = 1; !should_stop; size = size * 7 % 1'000'003) std::free(std::malloc(size));
  });
  lock_holders.emplace_back([] {
    while (!should_stop) dlclose(dlopen("libresolv.so.2", RTLD_NOW));
  });
}

JNIEXPORT void Java_Housemate_stopHoldingLocks(JNIEnv* /*env*/, jclass /*owner*/) {
  should_stop = true;
  for (std::thread& thread : lock_holders) thread.join();
}
}
