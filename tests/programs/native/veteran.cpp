// The native methods of Veteran.java.

#include <dlfcn.h>
#include <jni.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <future>
#include <memory>
#include <string>
#include <thread>

namespace {

using Read = ssize_t (*)(int, void*, size_t);

constexpr size_t kMiddle = 100'000;
constexpr std::array<char, 4> kSevens = {7, 7, 7, 7};

std::array<int, 2> pipe_ends;
volatile Read read_in_variable;
std::unique_ptr<volatile Read> read_in_allocation;
std::atomic<long> reading_thread = 0;
std::promise<char*> place_to_write;
std::thread* deaf_thread;

void feed() {
  if (write(pipe_ends[1], kSevens.data(), kSevens.size()) < 0) std::abort();
}

jint read_into(JNIEnv* env, jbyteArray array, Read function) {
  auto* const bytes = static_cast<char*>(env->GetPrimitiveArrayCritical(array, nullptr));
  reading_thread = syscall(SYS_gettid);
  const ssize_t size = function(pipe_ends[0], bytes + kMiddle, kSevens.size());
  const int error = errno;
  env->ReleasePrimitiveArrayCritical(array, bytes, 0);
  return size < 0 ? -error : static_cast<jint>(size);
}

ssize_t read_by_import(int file, void* out, size_t size) {
  return read(file, out, size);
}

}  // namespace

extern "C" {

JNIEXPORT void Java_Veteran_keepAddresses(JNIEnv* /*env*/, jclass /*owner*/) {
  if (pipe(pipe_ends.data()) != 0) std::abort();
  read_in_variable = reinterpret_cast<Read>(dlsym(dlopen("libc.so.6", RTLD_LAZY), "read"));
  read_in_allocation = std::make_unique<volatile Read>(reinterpret_cast<Read>(dlsym(RTLD_DEFAULT, "read")));
}

JNIEXPORT jint Java_Veteran_readThrough(JNIEnv* env, jclass /*owner*/, jstring way, jbyteArray array) {
  jchar initial = 0;
  env->GetStringRegion(way, 0, 1, &initial);
  feed();
  return read_into(env, array,
                   initial == 'i'   ? read_by_import
                   : initial == 'v' ? read_in_variable
                                    : *read_in_allocation);
}

JNIEXPORT jint Java_Veteran_readBlocking(JNIEnv* env, jclass /*owner*/, jbyteArray array) {
  return read_into(env, array, read_by_import);
}

JNIEXPORT void Java_Veteran_awaitBlockedRead(JNIEnv* /*env*/, jclass /*owner*/) {
  for (std::string call; call != std::to_string(SYS_read); std::this_thread::yield())
    std::ifstream("/proc/self/task/" + std::to_string(reading_thread) + "/syscall") >> call;
}

JNIEXPORT void Java_Veteran_feedRead(JNIEnv* /*env*/, jclass /*owner*/) {
  feed();
}

JNIEXPORT void Java_Veteran_closeDescriptor(JNIEnv* /*env*/, jclass /*owner*/, jint number) {
  close(number);
}

JNIEXPORT void Java_Veteran_startDeafThread(JNIEnv* /*env*/, jclass /*owner*/, jboolean is_raw) {
  static std::promise<void> is_deaf;
  deaf_thread = new std::thread([is_raw] {
    const uint64_t every_bit = UINT64_MAX;
    sigset_t all;
    sigfillset(&all);
    if (is_raw == JNI_TRUE) {
      syscall(SYS_rt_sigprocmask, SIG_SETMASK, &every_bit, nullptr, sizeof every_bit);
    } else {
      pthread_sigmask(SIG_SETMASK, &all, nullptr);
    }
    is_deaf.set_value();
    *place_to_write.get_future().get() = 9;
  });
  is_deaf.get_future().wait();
}

JNIEXPORT void Java_Veteran_writeFromDeafThread(JNIEnv* env, jclass /*owner*/, jbyteArray array) {
  auto* const bytes = static_cast<char*>(env->GetPrimitiveArrayCritical(array, nullptr));
  place_to_write.set_value(bytes + kMiddle);
  deaf_thread->join();
  env->ReleasePrimitiveArrayCritical(array, bytes, 0);
}
}
